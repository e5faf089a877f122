"""The joint norm of many arrays, and their scaling, each as one job: the arrays count as one long vector."""

import numpy as np

from ..clipping import clipping_factors
from ..interface import Pack, segment_starts
from ..numpy.euclidean import root_if_safe
from .kernel import Kernel, inlined
from .memory import address, load, prefetch, store, vector_at
from .norm import PIECE, sum_piece
from .rows import AHEAD, WIDE, share
from .threads import parts_for


def clip_pack(pack: Pack, limit: float) -> float:
    starts = segment_starts(-(-pack.sizes // PIECE))
    squares, pieces = np.empty(starts[-1]), (pack.addresses, pack.sizes, starts, np.empty(0, pack.dtype))
    _squares(parts_for(len(squares) * PIECE), [squares], *pieces)
    total = root_if_safe(squares)
    for factor in clipping_factors(total, limit):
        _scale(parts_for(len(squares) * PIECE), [], *pieces, factor)
    return total


@inlined
def _piece(addresses: np.ndarray, sizes: np.ndarray, array: int, number: int, like: np.ndarray) -> np.ndarray:
    offset = number * PIECE
    return vector_at(addresses[array] + offset * like.itemsize, min(PIECE, sizes[array] - offset), like.dtype)


@Kernel
def _squares(
    squares: np.ndarray, addresses: np.ndarray, sizes: np.ndarray, starts: np.ndarray, like: np.ndarray,
    part: int, parts: int,
) -> None:  # fmt: skip
    first, stop = share(starts[-1], part, parts)
    for array in range(len(sizes)):
        for k in range(max(first, starts[array]), min(stop, starts[array + 1])):
            squares[k] = sum_piece(_piece(addresses, sizes, array, k - starts[array], like), True)


@Kernel
def _scale(
    addresses: np.ndarray, sizes: np.ndarray, starts: np.ndarray, like: np.ndarray, factor: float, part: int, parts: int
) -> None:
    first, stop = share(starts[-1], parts - 1 - part, parts)  # the end was read last, so it is still in the cache
    for array in range(len(sizes)):
        for k in range(max(first, starts[array]), min(stop, starts[array + 1])):
            piece = _piece(addresses, sizes, array, k - starts[array], like)
            whole = len(piece) // WIDE * WIDE
            for i in range(0, whole, WIDE):
                prefetch(address(piece, i) + AHEAD, piece, WIDE)
                store(piece, i, load(piece, i, WIDE, np.float64) * factor)
            for i in range(whole, len(piece)):
                piece[i] = np.float64(piece[i]) * factor
