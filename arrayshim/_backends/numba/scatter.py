"""Ordered scatter. Each thread owns some of the table's rows, so the order of additions never changes."""

import functools
from typing import Any, Optional, Tuple

import numpy as np

from ..._base.budget import BUDGET
from ..._base.dtypes import FLOAT32, INT64
from ..._base.geometry import stored_bytes
from ..._base.reducers import ADD_CODE, MAX_CODE, Reducer
from ..interface import BadIndex, Grouping
from ..numpy.indexing import first_bad_index
from ..numpy.scatter import fold_matrices
from . import tables
from .ids import NUMBERING_BYTES_PER_ID, are_within, flat_ids, number_ids
from .kernel import Kernel, helper, inlined
from .lanes import Lanes, any_lane, larger, smaller
from .memory import address, load, prefetch, store
from .rows import (
    AHEAD,
    BLOCK_ROWS,
    MEDIUM,
    NARROW,
    WIDE,
    columns_for_lanes,
    has_wide_rows,
    owns,
    parts_by_id,
    prefetch_strip,
)
from .threads import parts_for

IDS_AT_ONCE = 2048
_ROWS_AHEAD = 16
_IDS_PER_CHECK = 16
_LONG_VECTOR = 1 << 12  # of ids, which is worth a kernel for their own dtype
_MANY_IDS = 1 << 18  # which do not stay in the cache from their check to their use
_IDS_PER_COPIED_CELL = 8
_PREFETCHED_CELLS = 64
_EVERY_ROW = np.arange(IDS_AT_ONCE, dtype=INT64)[None]
_NO_LISTS = np.empty(0, INT64)


def scatter(reducer: Reducer, table: np.ndarray, ids: np.ndarray, values: np.ndarray, deterministic: bool) -> None:
    code = _code_for(reducer, table.dtype)
    if code is not None:
        _fold_rows(code, table, ids, values, False)
    elif table.dtype.kind == "c":
        for part in (np.real, np.imag):
            _fold_rows(reducer.code, part(table), ids, part(values), False)
    else:
        _add_in_float32(table, ids, values)


def check_and_scatter(
    reducer: Reducer, table: np.ndarray, index: np.ndarray, values: np.ndarray, deterministic: bool
) -> Optional[BadIndex]:
    if table.ndim != 2 or index.ndim != 1:
        table, index, values = table.reshape(len(table), -1), index.ravel(), values.reshape(index.size, -1)
    code = _code_for(reducer, table.dtype)
    if code is not None and index.dtype.kind == "i":
        if len(index) >= _LONG_VECTOR and table.size == len(table):
            return _check_and_fold_vector(code, table[:, 0], index, values[:, 0])
        if _fold_rows(code, table, index.astype(INT64, copy=False), values, True):
            return None
    ids = flat_ids((index,), (len(table),), True)
    if isinstance(ids, BadIndex):
        return ids
    scatter(reducer, table, ids, values, deterministic)
    return None


def fold_groups(
    reducer: Reducer, table: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray], is_new: bool = False
) -> None:
    fold_matrices(_fold_matrix, reducer, table, x, grouping, is_new)


def _fold_matrix(reducer: Reducer, table: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray]) -> None:
    scatter(reducer, table, grouping.ids, x, True)


def scatter_scratch(reducer: Reducer, dtype: np.dtype, width: int, is_aligned: bool) -> int:
    return NUMBERING_BYTES_PER_ID + FLOAT32.itemsize if reducer.widens(dtype) else 0


@functools.lru_cache(maxsize=64)
def _code_for(reducer: Reducer, dtype: np.dtype) -> Optional[int]:
    """Return the reducer's number for the kernels, or None if they cannot fold into such cells as they are."""
    return None if dtype.kind == "c" or reducer.widens(dtype) else reducer.on_numbers(dtype).code


def _fold_rows(code: int, table: np.ndarray, ids: np.ndarray, values: np.ndarray, checks: bool) -> bool:
    """Fold, and return True; unless it ``checks`` the ids first, and one is negative or too high."""
    if not has_wide_rows(table):
        return not _fold_narrow_rows(1, (table,), ids, values, code, checks)
    parts = parts_for(values.size, 1)
    return not _fold_wide_rows(parts, (table, lists_for(parts)), ids, values, code, checks)


def _check_and_fold_vector(code: int, table: np.ndarray, ids: np.ndarray, values: np.ndarray) -> Optional[BadIndex]:
    if len(ids) < max(_MANY_IDS, _IDS_PER_COPIED_CELL * len(table)):
        return None if _fold_numbers(1, (table,), ids, values, code, True) else first_bad_index([ids], [len(table)])
    # Folding into a copy is cheaper than reading the ids twice. Another thread may be filling the other cells.
    before, bits = table.copy(), f"u{table.itemsize}"
    after = before.copy()
    if not _fold_numbers(1, (after,), ids, values, code, False):
        return first_bad_index([ids], [len(table)])
    np.copyto(table, after, where=after.view(bits) != before.view(bits))
    return None


def _add_in_float32(table: np.ndarray, ids: np.ndarray, values: np.ndarray) -> None:
    """Add to a wider copy of the rows that the ids name, with as many of their columns as the budget allows."""
    rows, numbers = number_ids(ids, len(table))
    if len(rows):
        columns = (BUDGET.block_bytes + stored_bytes(values) // 2) // (len(rows) * FLOAT32.itemsize)
        columns = columns - columns % WIDE or columns or 1
        sums = tables.empty((len(rows), min(columns, table.shape[1])), FLOAT32)
        parts = parts_by_id(sums, values)
        lists = lists_for(parts) if has_wide_rows(sums) else _NO_LISTS
        _widen_add_and_round(parts, (table, sums, lists), rows, numbers, values)


@inlined
def _folded(old: Lanes, new: Lanes, code: int) -> Lanes:
    return old + new if code == ADD_CODE else larger(old, new) if code == MAX_CODE else smaller(old, new)


@inlined
def fold_lanes(table: np.ndarray, to: int, values: np.ndarray, row: int, column: int, count: int, code: int) -> int:
    old, new = load(table, (to, column), count, table.dtype), load(values, (row, column), count, table.dtype)
    store(table, (to, column), _folded(old, new, code))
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


def lists_for(parts: int) -> np.ndarray:
    """Return a row for each part's ``list_own_rows``. A part that is alone has nothing to write there."""
    return _EVERY_ROW if parts == 1 else np.empty((parts, IDS_AT_ONCE), INT64)


@inlined
def list_own_rows(own: np.ndarray, ids: np.ndarray, first: int, part: int, parts: int) -> int:
    """List the next rows that this part owns, counted from ``first``, and return their number. Some may be padding."""
    count = length = min(len(own), len(ids) - first)
    if parts > 1:
        count = 0
        for i in range(length):  # with no branch to mispredict
            own[np.uint64(count)] = i
            count += owns(ids[np.uint64(first + i)], part, parts)
    return count


@inlined
def listed_rows(own: np.ndarray, first: int, k: int, count: int) -> Tuple[Any, Any]:
    """Return the row at a place in the list, and a later one to fetch."""
    return np.uint64(first + own[np.uint64(k)]), np.uint64(first + own[np.uint64(min(k + _ROWS_AHEAD, count - 1))])


@Kernel
def _fold_wide_rows(
    table: np.ndarray, lists: np.ndarray, ids: np.ndarray, values: np.ndarray, code: int, checks: bool,
    part: int, parts: int,
) -> bool:  # fmt: skip
    """Return whether the check, if it is asked for, has refused the ids."""
    if checks and not are_within(ids, 0, len(table)):
        return True
    own = lists[part]
    for first in range(0, len(ids), IDS_AT_ONCE):
        count = list_own_rows(own, ids, first, part, parts)
        for k in range(count):
            row, later = listed_rows(own, first, k, count)
            if ids[row] >= 0:
                fold_row(table, ids[row], values, row, code, ids[later], later)
    return False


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
def _fold_narrow_rows(
    table: np.ndarray, ids: np.ndarray, values: np.ndarray, code: int, checks: bool, part: int, parts: int
) -> bool:
    """Do the same for blocks of rows, in strips: a loop over each row's columns would cost more than they do."""
    if checks and not are_within(ids, 0, len(table)):
        return True
    for first in range(0, len(ids), BLOCK_ROWS):
        rows = first, min(first + BLOCK_ROWS, len(ids))
        column = fold_strips(table, ids, values, rows, 0, MEDIUM, code)
        column = fold_strips(table, ids, values, rows, column, NARROW, code)
        fold_strips(table, ids, values, rows, column, 1, code)
    return False


@inlined
def _fold_number(table: np.ndarray, cell: int, values: np.ndarray, i: int, code: int) -> None:
    store(table, cell, _folded(load(table, cell, 1, table.dtype), load(values, i, 1, table.dtype), code))


@Kernel
def _fold_numbers(
    table: np.ndarray, ids: np.ndarray, values: np.ndarray, code: int, checks_first: bool, part: int, parts: int
) -> bool:
    """Fold into a vector until an id is out of range, and return whether none is. Negative ones count from the end."""
    size = len(table)
    if checks_first and not are_within(ids, -size, size):
        return False
    for first in range(0, len(ids), _IDS_PER_CHECK):
        prefetch(address(ids, first) + AHEAD, ids, _IDS_PER_CHECK)
        prefetch(address(values, first) + AHEAD, values, _IDS_PER_CHECK)
        if first + _IDS_PER_CHECK <= len(ids):
            cells = load(ids, first, _IDS_PER_CHECK, np.int64)
            if not any_lane((cells < 0) | (cells >= size)):
                for k in range(_IDS_PER_CHECK):
                    _fold_number(table, ids[np.uint64(first + k)], values, first + k, code)
                continue
        for i in range(first, min(first + _IDS_PER_CHECK, len(ids))):
            index = np.int64(ids[np.uint64(i)])
            cell = index + ((index >> 63) & size)
            if np.uint64(cell) >= np.uint64(size):
                return False
            _fold_number(table, int(cell), values, i, code)
    return True


@helper
def _cast_row(target: np.ndarray, to: int, source: np.ndarray, row: int) -> None:
    column, columns = 0, columns_for_lanes(target, source)
    while column + WIDE <= columns:
        store(target, (to, column), load(source, (row, column), WIDE, target.dtype))
        column += WIDE
    while column + NARROW <= columns:
        store(target, (to, column), load(source, (row, column), NARROW, target.dtype))
        column += NARROW
    for rest in range(column, target.shape[1]):
        target[to, rest] = source[row, rest]


_fold_wide_part, _fold_narrow_part = _fold_wide_rows.work, _fold_narrow_rows.work


@Kernel
def _widen_add_and_round(
    table: np.ndarray, sums: np.ndarray, lists: np.ndarray, rows: np.ndarray, numbers: np.ndarray,
    values: np.ndarray, part: int, parts: int,
) -> None:  # fmt: skip
    """Add to ``table[rows]``, as many columns at a time as ``sums`` has. The values go by the ``numbers`` of rows.

    It is one kernel because ``auto`` may find that it cannot afford a second, and must then have written nothing.
    """
    for first in range(0, table.shape[1], sums.shape[1]):
        cells, terms = table[:, first : first + sums.shape[1]], values[:, first : first + sums.shape[1]]
        own = sums[:, : cells.shape[1]]
        for number in range(len(rows)):
            if owns(number, part, parts):
                prefetch(address(cells, (rows[min(number + _ROWS_AHEAD, len(rows) - 1)], 0)), cells, _PREFETCHED_CELLS)
                _cast_row(own, number, cells, rows[number])
        if lists.ndim == 2:  # Numba knows this from the type, and compiles only one branch
            _fold_wide_part(own, lists, numbers, terms, ADD_CODE, False, part, parts)
        else:
            _fold_narrow_part(own, numbers, terms, ADD_CODE, False, part, parts)
        for number in range(len(rows)):
            if owns(number, part, parts):
                _cast_row(cells, rows[number], own, number)
