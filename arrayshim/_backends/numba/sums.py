"""Sums and means of segments and of groups, in the order of ``summation.py``.

Threads take whole segments. Groups are scattered as their rows come, and a count tells when a block is full.
"""

from typing import Optional, Tuple

import numpy as np

from ..._base.reducers import ADD_CODE
from ..interface import Grouping, segment_starts
from ..numpy.sums import sum_matrices
from ..summation import SUM_BLOCK, Carry
from .down_columns import SHORTEST_RUN, sum_runs
from .kernel import Kernel, helper, inlined
from .memory import address, fetch_and_add, load, prefetch, store
from .rows import (
    AHEAD,
    BLOCK_ROWS,
    MEDIUM,
    NARROW,
    as_numbers,
    columns_for_lanes,
    has_wide_rows,
    owns,
    parts_by_id,
    prefetch_strip,
    share,
)
from .scatter import IDS_AT_ONCE, ROWS_AHEAD, fold_lanes, fold_row, fold_strips, list_own_rows
from .segments import STRIP, Place, starts_kernel
from .tables import zeros_for_threads
from .threads import parts_for

_CACHED_ROWS = SUM_BLOCK // 2
_NO_TOTALS = np.empty((0, 0))


def sum_segments(x: np.ndarray, lengths: np.ndarray, mean: bool, dtype: np.dtype) -> np.ndarray:
    return _sums(x, segment_starts(lengths), mean, dtype)


def try_fast_sum_segments(x: np.ndarray, lengths: np.ndarray, mean: bool, dtype: np.dtype) -> Optional[np.ndarray]:
    starts = np.empty(len(lengths) + 1, np.int64)
    return _sums(x, starts, mean, dtype) if starts_kernel()(starts, lengths, len(x)) else None


def sum_groups(
    table: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray], mean: bool,
    carry: Optional[Carry[np.ndarray]] = None, is_last: bool = True,
) -> None:  # fmt: skip
    counts = None
    if carry is None:  # for narrow rows, bytes tell as well when a block is full, and leave the cache to the table
        dtype = np.int64 if mean or has_wide_rows(table) else np.uint8
        counts = zeros_for_threads(len(table)) if parts_by_id(table, x) > 1 else np.zeros(len(table), dtype)
    sum_matrices(_add_rows, table, x, grouping, mean, carry, is_last, counts)


def _sums(x: np.ndarray, starts: np.ndarray, mean: bool, dtype: np.dtype) -> np.ndarray:
    sums, parts = np.empty((len(starts) - 1, x.shape[1]), dtype), parts_for(x.size)
    if len(x) >= SHORTEST_RUN * len(sums) and (x.shape[1] < NARROW or x.strides[1] != x.itemsize):
        sum_runs(parts, [sums.ravel()], as_numbers(x).T, starts, mean)
    else:
        parts = parts if parts <= len(sums) else len(sums)
        totals = np.empty((parts, x.shape[1])) if len(x) > SUM_BLOCK and dtype.kind == "f" else _NO_TOTALS
        _sum_rows(parts, [sums, totals], as_numbers(x), starts, mean)
    return sums


def _add_rows(
    table: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray], carry: Carry[np.ndarray], is_last: bool
) -> None:
    if has_wide_rows(table):
        parts = parts_by_id(table, x)
        own = np.empty((parts, IDS_AT_ONCE), np.int64)
        _add_wide_rows(parts, [table, *carry, own], grouping.ids, as_numbers(x), is_last)
    else:
        _add_narrow_rows(1, [table, *carry], grouping.ids, as_numbers(x), is_last)


@inlined
def _sum_strips(
    sums: np.ndarray, segment: int, x: np.ndarray, rows: Tuple[int, int], place: Place, count: int
) -> Place:
    column, cursor = place
    while column + count <= (x.shape[1] if count == 1 else columns_for_lanes(sums, x)):
        total = load(sums, (segment, column), count, sums.dtype)
        for row in range(rows[0], rows[1]):
            cursor = prefetch(cursor, x, count)
            total += load(x, (row, column), count, sums.dtype)
        store(sums, (segment, column), total)
        column += count
    return column, cursor


@inlined
def _add_block(block: np.ndarray, totals: np.ndarray, is_first: bool, is_last: bool) -> None:
    """Add a block's sums to the totals. They are replaced by zeros for the next block, or else by the totals."""
    for column in range(len(block)):
        total = (0.0 if is_first else totals[column]) + block[column]
        totals[column], block[column] = total, total if is_last else 0.0


@Kernel
def _sum_rows(
    sums: np.ndarray, totals: np.ndarray, x: np.ndarray, starts: np.ndarray, mean: bool,
    part: int, parts: int,
) -> None:  # fmt: skip
    """Each part has a row of ``totals``, for the segment that it is adding. With none, there are no blocks."""
    first, stop = share(len(sums), part, parts)
    for segment in range(first, stop):
        start, end = starts[segment], starts[segment + 1]
        is_long = end - start > SUM_BLOCK and len(totals) > 0
        for column in range(x.shape[1]):
            sums[segment, column] = 0
        for row in range(start, end, _CACHED_ROWS):
            rows = row, min(row + _CACHED_ROWS, end)
            place = _sum_strips(sums, segment, x, rows, (0, address(x, (row, 0)) + AHEAD), STRIP)
            place = _sum_strips(sums, segment, x, rows, place, NARROW)
            _sum_strips(sums, segment, x, rows, place, 1)
            if is_long and (rows[1] == end or (rows[1] - start) % SUM_BLOCK == 0):
                _add_block(sums[segment], totals[part], rows[1] - start == SUM_BLOCK, rows[1] == end)
        if mean and end > start:
            divisor = sums.dtype.type(end - start)
            for column in range(x.shape[1]):
                sums[segment, column] /= divisor


@inlined
def _count_row(counts: np.ndarray, group: int) -> bool:
    """Return whether this row has filled its block."""
    count = counts[np.uint64(group)] + 1
    counts[np.uint64(group)] = count
    return count & (SUM_BLOCK - 1) == 0


@helper
def _close_block(table: np.ndarray, slots: np.ndarray, totals: np.ndarray, group: int) -> None:
    if slots[group] == 0:
        slots[group] = fetch_and_add(slots, len(slots) - 1, 1) + 1
    row, slot = np.uint64(group), np.uint64(slots[group] - 1)
    for column in range(table.shape[1]):
        totals[slot, column] += table[row, column]
        table[row, column] = 0


@helper
def _add_totals(table: np.ndarray, slots: np.ndarray, totals: np.ndarray, part: int, parts: int) -> None:
    for group in range(len(table) if slots[-1] else 0):
        if slots[group] and owns(group, part, parts):
            slot = np.uint64(slots[group] - 1)
            for column in range(table.shape[1]):
                table[group, column] = totals[slot, column] + table[group, column]


@Kernel
def _add_wide_rows(
    table: np.ndarray, counts: np.ndarray, slots: np.ndarray, totals: np.ndarray, scratch: np.ndarray,
    ids: np.ndarray, x: np.ndarray, is_last: bool, part: int, parts: int,
) -> None:  # fmt: skip
    own = scratch[part]
    for first in range(0, len(ids), IDS_AT_ONCE):
        count = list_own_rows(own, ids, first, part, parts)
        for k in range(count):
            row, later = own[k], own[min(k + ROWS_AHEAD, count - 1)]
            prefetch(address(counts, ids[later]), counts, 1)
            fold_row(table, ids[row], x, row, ADD_CODE, ids[later], later)
            if _count_row(counts, ids[row]):
                _close_block(table, slots, totals, ids[row])
    if is_last:
        _add_totals(table, slots, totals, part, parts)


@inlined
def _add_first_strip(
    table: np.ndarray, counts: np.ndarray, ids: np.ndarray, x: np.ndarray, first: int, count: int
) -> Tuple[int, int, bool]:
    """Add and count rows until a block is full, at most. Return the next row and column, and whether one is."""
    stop = min(first + BLOCK_ROWS, len(ids))
    for row in range(first, stop):
        if count > 1:
            prefetch_strip(table, x, ids, row, 0)
        group = ids[np.uint64(row)]
        if group >= 0:
            fold_lanes(table, group, x, row, 0, count, ADD_CODE)
            if _count_row(counts, group):
                return row + 1, count, True
    return stop, count, False


@Kernel
def _add_narrow_rows(
    table: np.ndarray, counts: np.ndarray, slots: np.ndarray, totals: np.ndarray, ids: np.ndarray, x: np.ndarray,
    is_last: bool, part: int, parts: int,
) -> None:  # fmt: skip
    first, adjacent = 0, columns_for_lanes(table, x)
    while first < len(ids):
        if adjacent >= MEDIUM:
            stop, column, is_full = _add_first_strip(table, counts, ids, x, first, MEDIUM)
        elif adjacent >= NARROW:
            stop, column, is_full = _add_first_strip(table, counts, ids, x, first, NARROW)
        else:
            stop, column, is_full = _add_first_strip(table, counts, ids, x, first, 1)
        column = fold_strips(table, ids, x, (first, stop), column, MEDIUM, ADD_CODE)
        column = fold_strips(table, ids, x, (first, stop), column, NARROW, ADD_CODE)
        fold_strips(table, ids, x, (first, stop), column, 1, ADD_CODE)
        if is_full:
            _close_block(table, slots, totals, ids[stop - 1])
        first = stop
    if is_last:
        _add_totals(table, slots, totals, part, parts)
