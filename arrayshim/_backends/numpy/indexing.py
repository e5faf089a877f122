"""Checking indices, and gathering."""

from typing import Any, Optional, Sequence, Tuple, Union

import numpy as np

from ..._base.budget import BUDGET
from ..._base.dtypes import native_dtype
from ..._base.geometry import lattice, merged_axes, product
from ..._base.interruptions import reraise_interruption
from ..interface import BadIndex

_STRETCH = 1 << 16
# The dtypes of the indices that NumPy reads without wrapping.
INTP_HOLDS = frozenset(dtype for dtype in map(np.dtype, "bBhHiIlLqQ") if np.can_cast(dtype, np.intp))


def count_true(mask: np.ndarray) -> Tuple[int, np.ndarray]:
    counts = [np.count_nonzero(mask[start : start + _STRETCH]) for start in range(0, len(mask), _STRETCH)]
    return _STRETCH, np.array(counts, np.int64)


def nonzero(mask: np.ndarray, start: int, stretch: int, counts: np.ndarray) -> np.ndarray:
    positions = np.flatnonzero(mask[start : start + stretch * len(counts)]).astype(np.int64, copy=False)
    positions += start
    return positions


def first_bad_index(indices: Sequence[np.ndarray], sizes: Sequence[int]) -> Optional[BadIndex]:
    for number, (array, size) in enumerate(zip(indices, sizes)):
        position = _first_out_of_range(array, *_bounds_of(array), size)
        if position is not None:
            return BadIndex(number, position)
    return None


def flat_ids(indices: Sequence[np.ndarray], sizes: Sequence[int], check: bool) -> Union[np.ndarray, BadIndex]:
    ids: Any = None
    for number, (array, size) in enumerate(zip(indices, sizes)):
        array = array.reshape(-1)
        low, high = _bounds_of(array) if check else (int(array.min()), 0)
        position = _first_out_of_range(array, low, high, size) if check else None
        if position is not None:
            return BadIndex(number, position)
        own = array.astype(np.int64, copy=low < 0)
        if low < 0:
            for part in (own[start : start + _STRETCH] for start in range(0, len(own), _STRETCH)):
                part += (part >> 63) & size
        ids = ids * size + own if number else own
    return ids


def _bounds_of(array: np.ndarray) -> Tuple[int, int]:
    if array.size <= _STRETCH:  # these start faster than min and max, but may copy
        return array.item(array.argmin()), array.item(array.argmax())
    return int(array.min()), int(array.max())


def _first_out_of_range(array: np.ndarray, low: int, high: int, size: int) -> Optional[int]:
    if -size <= low and high < size:
        return None
    bad = np.zeros(array.shape, bool)
    # Each bound is compared only if the dtype holds it.
    if low < -size:
        bad |= array < array.dtype.type(-size)
    if high >= size:
        bad |= array >= array.dtype.type(size)
    return int(bad.argmax())


def locate(table: np.ndarray, row_ndim: int, ids: np.ndarray) -> Tuple[np.ndarray, np.ndarray]:
    [(width, column_stride)] = merged_axes(table.shape[row_ndim:], table.strides[row_ndim:])
    firsts = table[(Ellipsis,) + (0,) * (table.ndim - row_ndim)]
    step, count, origin = lattice(firsts)
    rows = np.full(len(ids), origin, np.int64)
    for extent, stride in merged_axes(firsts.shape, firsts.strides):
        ids, position = np.divmod(ids, extent)
        position *= stride // step
        rows += position
    ascending = firsts[tuple(slice(None, None, -1 if stride < 0 else 1) for stride in firsts.strides)]
    return np.lib.stride_tricks.as_strided(ascending, (count, width), (step, column_stride)), rows


def take(a: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return gather(a, ids, 1).astype(native_dtype(a.dtype), order="C", copy=False)


def check_and_take(a: np.ndarray, index: np.ndarray, first: int, stop: int) -> Union[np.ndarray, BadIndex]:
    flags = a.flags
    is_copy_cheap = flags.c_contiguous or a.size <= 4 * BUDGET.few_cells  # as ``gather`` says, take copies any other
    if is_copy_cheap and flags.aligned and a.dtype.isnative and index.dtype in INTP_HOLDS:
        try:
            return a.take(index, first if stop - first == 1 else None)
        except IndexError as error:  # NumPy does not say where it is
            reraise_interruption(error)
    before, size, after = a.shape[:first], product(a.shape[first:stop]), a.shape[stop:]
    ids = flat_ids([index], [size], True)
    if isinstance(ids, BadIndex):
        return ids
    return take(a.reshape(product(before), size, -1), ids).reshape(before + index.shape + after)


def gather(x: np.ndarray, ids: np.ndarray, axis: int) -> np.ndarray:
    # take is faster, but it copies all of a strided or unaligned array, and NumPy 1.16's garbles byte-swapped long
    # doubles.
    flags = x.flags
    if (flags.c_contiguous or len(ids) >= x.shape[axis]) and flags.aligned and x.dtype.isnative:
        return x.take(ids.astype(np.intp, copy=False), axis=axis)  # a 32-bit NumPy refuses int64 here
    return x[(slice(None),) * axis + (ids,)]
