"""Ordered scatter. Each thread owns some of the table's rows, so the order of additions never changes."""

import functools
from typing import Callable, Optional, Tuple

import numba
import numpy as np

from ..._base.reducers import ADD_CODE, MAX_CODE, Reducer
from ..interface import Grouping
from ..numpy.arrays import without_write_warning
from ..numpy.scatter import fold_matrices
from .kernel import Kernel, array_type, compiled, helper, inlined
from .lanes import any_lane, larger, smaller
from .memory import address, load, prefetch, store
from .rows import (
    AHEAD,
    BLOCK_ROWS,
    MEDIUM,
    NARROW,
    WIDE,
    as_numbers,
    columns_for_lanes,
    has_wide_rows,
    owns,
    parts_by_id,
    prefetch_strip,
)

IDS_AT_ONCE = 2048
_IDS_PER_CHECK = 16
ROWS_AHEAD = 16
_SMALL_JOB = 1 << 18  # elements
_FAST_DTYPES = frozenset(map(np.dtype, ("float32", "float64", "int32", "int64")))
_FAST_ID_DTYPES = frozenset(map(np.dtype, ("int8", "int16", "int32", "int64")))


def scatter(reducer: Reducer, table: np.ndarray, ids: np.ndarray, values: np.ndarray, deterministic: bool) -> None:
    if table.dtype.kind == "c":
        for part in (np.real, np.imag):
            scatter(reducer, part(table), ids, part(values), deterministic)
        return
    code = reducer.on_numbers(table.dtype).code
    table, values, parts = as_numbers(table), as_numbers(values), parts_by_id(table, values)
    if has_wide_rows(table):
        _fold_wide_rows(parts, [table, np.empty((parts, IDS_AT_ONCE), np.int64)], ids, values, code)
    else:
        _fold_narrow_rows(1, [table], ids, values, code)


def fold_groups(
    reducer: Reducer, table: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray], is_new: bool = False
) -> None:
    fold_matrices(_fold_matrix, reducer, table, x, grouping, is_new)


def _fold_matrix(reducer: Reducer, table: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray]) -> None:
    scatter(reducer, table, grouping.ids, x, True)


def scatter_scratch(reducer: Reducer, dtype: np.dtype, width: int, is_aligned: bool) -> int:
    return 0


def try_fast_scatter_add(table: np.ndarray, ids: np.ndarray, values: np.ndarray) -> bool:
    add = _fast_kernel(table.dtype, ids.dtype, table.ndim) if table.ndim == 1 or values.size < _SMALL_JOB else None
    if add is None:
        return False
    if table.ndim == 2:
        return add(table, ids, values)
    if len(ids) < max(_SMALL_JOB, 8 * len(table)):
        return add(table, ids, values, True)
    # Adding into a copy is cheaper than reading the ids twice. Another thread may be filling the other cells.
    before, bits = table.copy(), f"u{table.itemsize}"
    totals = before.copy()
    is_done = add(totals, ids, values, False)
    if is_done:
        np.copyto(without_write_warning(table), totals, where=totals.view(bits) != before.view(bits))
    return is_done


@functools.lru_cache(maxsize=None)
def _fast_kernel(dtype: np.dtype, id_dtype: np.dtype, ndim: int) -> Optional[Callable[..., bool]]:
    if not (dtype in _FAST_DTYPES and id_dtype in _FAST_ID_DTYPES and 0 < ndim < 3):
        return None
    types = (array_type(dtype, ndim, readonly=False), array_type(id_dtype, 1), array_type(dtype, ndim))
    return compiled(_check_and_add_rows, types) if ndim == 2 else compiled(_check_and_add, (*types, numba.boolean))


@inlined
def fold_lanes(table: np.ndarray, to: int, values: np.ndarray, row: int, column: int, count: int, code: int) -> int:
    old, new = load(table, (to, column), count, table.dtype), load(values, (row, column), count, table.dtype)
    store(
        table,
        (to, column),
        old + new if code == ADD_CODE else larger(old, new) if code == MAX_CODE else smaller(old, new),
    )
    return column + count


@inlined
def fold_row(
    table: np.ndarray, to: int, values: np.ndarray, row: int, code: int, later_to: int, later_row: int
) -> None:
    """Folds ``values[row]`` into ``table[to]``. A later pair is fetched along the way: all at once it would stall."""
    cells, terms = address(table, (later_to, 0)), address(values, (later_row, 0))
    column, columns = 0, columns_for_lanes(table, values)
    while column + WIDE <= columns:
        cells, terms = prefetch(cells, table, WIDE), prefetch(terms, values, WIDE)
        column = fold_lanes(table, to, values, row, column, WIDE, code)
    prefetch(cells, table, 1)
    prefetch(terms, values, 1)
    while column + NARROW <= columns:
        column = fold_lanes(table, to, values, row, column, NARROW, code)
    while column < table.shape[1]:
        column = fold_lanes(table, to, values, row, column, 1, code)


@inlined
def _overlap(a: np.ndarray, a_start: int, b: np.ndarray, b_start: int) -> bool:
    return a_start < b_start + b.size * b.itemsize and b_start < a_start + a.size * a.itemsize


@helper
def _are_in_range(ids: np.ndarray, size: int) -> bool:
    lowest = highest = 0
    for i in range(len(ids)):
        lowest, highest = min(lowest, ids[i]), max(highest, ids[i])
    return -size <= lowest and highest < size


def _check_and_add_rows(table: np.ndarray, ids: np.ndarray, values: np.ndarray) -> bool:
    start = address(table, (0, 0))
    if _overlap(table, start, ids, address(ids, 0)) or _overlap(table, start, values, address(values, (0, 0))):
        return False
    if values.shape != (len(ids), table.shape[1]) or not _are_in_range(ids, len(table)):
        return False
    for i in range(len(ids)):
        row, later = ids[i], min(i + ROWS_AHEAD, len(ids) - 1)
        fold_row(table, row + len(table) if row < 0 else row, values, i, ADD_CODE, ids[later], later)
    return True


@inlined
def _add_each(table: np.ndarray, ids: np.ndarray, values: np.ndarray, first: int, stop: int) -> bool:
    for i in range(np.uint64(first), np.uint64(stop)):
        index = np.int64(ids[i])
        cell = np.uint64(index + ((index >> 63) & len(table)))
        if cell >= np.uint64(len(table)):
            return False
        table[cell] += values[i]
    return True


def _check_and_add(table: np.ndarray, ids: np.ndarray, values: np.ndarray, checks_first: bool) -> bool:
    start, size = address(table, 0), len(table)
    if _overlap(table, start, ids, address(ids, 0)) or _overlap(table, start, values, address(values, 0)):
        return False
    if len(values) != len(ids) or (checks_first and not _are_in_range(ids, size)):
        return False
    whole = len(ids) - len(ids) % _IDS_PER_CHECK
    for first in range(0, whole, _IDS_PER_CHECK):
        prefetch(address(ids, first) + AHEAD, ids, _IDS_PER_CHECK)
        prefetch(address(values, first) + AHEAD, values, _IDS_PER_CHECK)
        cells = load(ids, first, _IDS_PER_CHECK, np.int64)
        if any_lane((cells < 0) | (cells >= size)):
            if not _add_each(table, ids, values, first, first + _IDS_PER_CHECK):
                return False
        else:
            for k in range(_IDS_PER_CHECK):
                table[np.uint64(ids[np.uint64(first + k)])] += values[np.uint64(first + k)]
    return _add_each(table, ids, values, whole, len(ids))


@inlined
def list_own_rows(own: np.ndarray, ids: np.ndarray, first: int, part: int, parts: int) -> int:
    """Fill ``own`` with the rows that this part owns among ``len(own)`` from ``first`` on, and return their number."""
    count = 0
    for i in range(first, min(first + len(own), len(ids))):  # with no branch to mispredict
        own[count] = i
        count += owns(ids[i], part, parts)
    return count


@Kernel
def _fold_wide_rows(
    table: np.ndarray, scratch: np.ndarray, ids: np.ndarray, values: np.ndarray, code: int, part: int, parts: int
) -> None:
    own = scratch[part]
    for first in range(0, len(ids), IDS_AT_ONCE):
        count = list_own_rows(own, ids, first, part, parts)
        for k in range(count):
            row, later = own[k], own[min(k + ROWS_AHEAD, count - 1)]
            fold_row(table, ids[row], values, row, code, ids[later], later)


@inlined
def fold_strips(
    table: np.ndarray, ids: np.ndarray, values: np.ndarray, rows: Tuple[int, int], column: int, count: int, code: int
) -> int:
    while column + count <= (table.shape[1] if count == 1 else columns_for_lanes(table, values)):
        for row in range(rows[0], rows[1]):
            if count > 1:
                prefetch_strip(table, values, ids, row, column)
            to = ids[np.uint64(row)]
            if to >= 0:
                fold_lanes(table, to, values, row, column, count, code)
        column += count
    return column


@Kernel
def _fold_narrow_rows(table: np.ndarray, ids: np.ndarray, values: np.ndarray, code: int, part: int, parts: int) -> None:
    """A block of rows at a time, in strips of columns: a loop over each row's columns would cost more than they do."""
    for first in range(0, len(ids), BLOCK_ROWS):
        rows = first, min(first + BLOCK_ROWS, len(ids))
        column = fold_strips(table, ids, values, rows, 0, MEDIUM, code)
        column = fold_strips(table, ids, values, rows, column, NARROW, code)
        fold_strips(table, ids, values, rows, column, 1, code)
