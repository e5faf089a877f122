"""Checks, combines and renumbers ids. The kernels only tell that one is out of range, and ``numpy`` finds which."""

from typing import Sequence, Tuple, Union

import numpy as np

from ..._base.dtypes import INT64
from ..interface import BadIndex
from ..numpy import indexing as numpy_indexing
from .kernel import Kernel, inlined

NUMBERING_BYTES_PER_ID = 48
_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64  # as a multiplier, it spreads ids evenly over a hash table


def flat_ids(indices: Sequence[np.ndarray], sizes: Sequence[int], check: bool) -> Union[np.ndarray, BadIndex]:
    if len(indices) == 1 and indices[0].dtype == INT64:
        ids = indices[0].ravel()
        if _are_rows(1, (), ids, sizes[0]):
            return ids
    ids = np.zeros(indices[0].size, INT64)
    for index, size in zip(indices, sizes):
        # The kernel takes a uint64 from 2**63 up for a negative number.
        if not _append_axis(1, (ids,), index.ravel(), -size if index.dtype.kind == "i" else 0, size):
            return numpy_indexing.flat_ids(indices, sizes, True)
    return ids


def number_ids(ids: np.ndarray, size: int) -> Tuple[np.ndarray, np.ndarray]:
    """Return the distinct ids, and the position among them of each of ``ids``. Padding stays -1."""
    bits = (2 * len(ids) - 1).bit_length()
    slots, multiplier, shift = (size, 1, 0) if size <= 1 << bits else (1 << bits, _GOLDEN_RATIO, 64 - bits)
    distinct, numbers = np.empty(min(size, len(ids)), INT64), np.empty(len(ids), INT64)
    return distinct[: _number(1, (distinct, numbers, np.zeros(slots, INT64)), ids, multiplier, shift)], numbers


@inlined
def are_within(ids: np.ndarray, floor: int, size: int) -> bool:
    """Return whether all the signed ids are from the floor, which is not above 0, up to the size."""
    lowest = highest = 0
    for i in range(len(ids)):
        lowest, highest = min(lowest, ids[i]), max(highest, ids[i])
    return floor <= lowest and highest < size


@Kernel
def _are_rows(ids: np.ndarray, size: int, part: int, parts: int) -> bool:
    return are_within(ids, 0, size)


@Kernel
def _append_axis(ids: np.ndarray, index: np.ndarray, floor: int, size: int, part: int, parts: int) -> bool:
    """Extend flat ids by an axis of this size, and return whether the whole index is from the floor up to that."""
    is_in_range = True
    for i in range(len(ids)):
        position = np.int64(index[i])
        is_in_range &= bool((floor <= position) & (position < size))
        ids[i] = ids[i] * size + position + ((position >> 63) & size)
    return is_in_range


@Kernel
def _number(
    distinct: np.ndarray, numbers: np.ndarray, slots: np.ndarray, ids: np.ndarray, multiplier: int, shift: int,
    part: int, parts: int,
) -> int:  # fmt: skip
    """Return the count of distinct ids. ``slots`` is a hash table of their numbers plus 1."""
    count = 0
    for i in range(len(ids)):
        own, number = ids[i], 0
        if own >= 0:
            slot = np.int64((np.uint64(own) * np.uint64(multiplier)) >> np.uint64(shift))
            while shift and slots[slot] and distinct[slots[slot] - 1] != own:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                distinct[count] = own
                count += 1
                slots[slot] = count
            number = slots[slot]
        numbers[i] = number - 1
    return count
