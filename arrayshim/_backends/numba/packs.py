"""Clips many arrays, with one job for their norms and one for their scaling."""

import numpy as np

from ..clipping import clipping_factors
from ..interface import Pack
from ..numpy.norm import joint_norm
from .kernel import Kernel
from .memory import address, load, prefetch, store, vector_at
from .norm import norms_at
from .rows import AHEAD, WIDE, share
from .threads import parts_for


def clip_pack(pack: Pack, limit: float) -> float:
    total = joint_norm(norms_at(pack.addresses, pack.sizes, pack.dtype, True), 2.0)
    for factor in clipping_factors(total, limit):
        size = int(np.add.reduce(pack.sizes))
        _scale(parts_for(size), [], pack.addresses, pack.sizes, size, np.empty(0, pack.dtype), factor)
    return total


@Kernel
def _scale(
    addresses: np.ndarray, sizes: np.ndarray, size: int, like: np.ndarray, factor: float, part: int, parts: int
) -> None:
    first, stop = share(size, parts - 1 - part, parts)  # the end was read last, so it is still in the cache
    for array in range(len(sizes)):
        offset = max(first, 0)
        mine = vector_at(
            addresses[array] + offset * like.itemsize, max(min(stop, sizes[array]) - offset, 0), like.dtype
        )
        whole = len(mine) // WIDE * WIDE
        for i in range(0, whole, WIDE):
            prefetch(address(mine, i) + AHEAD, mine, WIDE)
            store(mine, i, load(mine, i, WIDE, np.float64) * factor)
        for i in range(whole, len(mine)):
            mine[i] = np.float64(mine[i]) * factor
        first, stop = first - sizes[array], stop - sizes[array]
