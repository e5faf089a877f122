"""The steps of softmax by group and of its gradient. They walk the rows as they come, so nothing is sorted."""

from typing import Tuple

import numpy as np

from ..._base.reducers import ADD
from ..exponential import HIGH, SPLITTER, WHOLE
from ..interface import Grouping
from ..numpy.columns import matrices
from .kernel import Kernel, inlined
from .lanes import exponential, where
from .memory import filled, load, store
from .rows import BLOCK_ROWS, MEDIUM, columns_for_lanes, owns, parts_by_id, prefetch_strip, share
from .scatter import fold_groups
from .threads import parts_for

_EXPONENTIALS_AT_ONCE = 64  # each is a long chain of steps, so the processor needs several registers of them


def exponentiate(out: np.ndarray, x: np.ndarray, peaks: np.ndarray, ids: np.ndarray) -> None:
    for values, maxes, results in matrices(x, peaks, out):
        adjacent = results if results.flags.c_contiguous else np.empty(results.shape, results.dtype)
        _exponentiate(parts_for(values.size), [adjacent, adjacent.reshape(-1)], values, maxes, ids)
        if adjacent is not results:
            results[...] = adjacent


def add_parts(totals: np.ndarray, x: np.ndarray, grouping: Grouping[np.ndarray], part: int) -> None:
    if part == WHOLE:
        fold_groups(ADD, totals, x, grouping)
        return
    for values, sums in matrices(x, totals):
        _add_parts(parts_by_id(sums, values), [sums], values, grouping.ids, part == HIGH)


def divide_by_totals(x: np.ndarray, totals: np.ndarray, ids: np.ndarray) -> None:
    for values, sums in matrices(x, totals):
        _divide(parts_for(values.size), [values], sums, ids)


def add_products(totals: np.ndarray, a: np.ndarray, b: np.ndarray, grouping: Grouping[np.ndarray]) -> None:
    for left, right, sums in matrices(a, b, totals):
        _add_products(parts_by_id(sums, left), [sums], left, right, grouping.ids)


def scale_differences(out: np.ndarray, a: np.ndarray, b: np.ndarray, totals: np.ndarray, ids: np.ndarray) -> None:
    for left, right, sums, results in matrices(a, b, totals, out):
        _scale_differences(parts_for(left.size), [results], left, right, sums, ids)


@inlined
def _subtract_strips(
    out: np.ndarray, x: np.ndarray, peaks: np.ndarray, ids: np.ndarray, rows: Tuple[int, int], column: int, count: int
) -> int:
    while column + count <= (x.shape[1] if count == 1 else columns_for_lanes(x, peaks)):
        for row in range(rows[0], rows[1]):
            if count > 1:
                prefetch_strip(peaks, x, ids, row, column)
            group = ids[np.uint64(row)]
            if group >= 0:
                peak = load(peaks, (group, column), count, x.dtype)
                store(out, (row, column), load(x, (row, column), count, x.dtype) - where(peak == -np.inf, 0.0, peak))
            else:
                store(out, (row, column), filled(-np.inf, count))
        column += count
    return column


@inlined
def _exponentiate_lanes(flat: np.ndarray, start: int, stop: int, count: int) -> int:
    while start + count <= stop:
        store(flat, start, exponential(load(flat, start, count, flat.dtype)))
        start += count
    return start


@Kernel
def _exponentiate(
    out: np.ndarray, flat: np.ndarray, x: np.ndarray, peaks: np.ndarray, ids: np.ndarray, part: int, parts: int
) -> None:
    """``flat`` views ``out`` as a vector."""
    (first, stop), width = share(len(ids), part, parts), x.shape[1]
    step = max(1, BLOCK_ROWS * MEDIUM // width)
    for start in range(first, stop, step):
        rows = start, min(start + step, stop)
        _subtract_strips(out, x, peaks, ids, rows, _subtract_strips(out, x, peaks, ids, rows, 0, MEDIUM), 1)
        done = _exponentiate_lanes(flat, start * width, rows[1] * width, _EXPONENTIALS_AT_ONCE)
        _exponentiate_lanes(flat, done, rows[1] * width, 1)


@Kernel
def _add_parts(totals: np.ndarray, x: np.ndarray, ids: np.ndarray, is_high: bool, part: int, parts: int) -> None:
    for i in range(len(ids)):
        if owns(ids[i], part, parts):
            group = np.uint64(ids[i])
            for column in range(x.shape[1]):
                high = (x[i, column] + SPLITTER) - SPLITTER
                totals[group, column] += high if is_high else x[i, column] - high


@inlined
def _divide_strips(
    x: np.ndarray, totals: np.ndarray, ids: np.ndarray, rows: Tuple[int, int], column: int, count: int
) -> int:
    while column + count <= (x.shape[1] if count == 1 else columns_for_lanes(x, totals)):
        for row in range(rows[0], rows[1]):
            if count > 1:
                prefetch_strip(totals, x, ids, row, column)
            group = ids[np.uint64(row)]
            if group >= 0:
                total = load(totals, (group, column), count, x.dtype)
                store(x, (row, column), load(x, (row, column), count, x.dtype) / where(total < 1.0, 1.0, total))
        column += count
    return column


@Kernel
def _divide(x: np.ndarray, totals: np.ndarray, ids: np.ndarray, part: int, parts: int) -> None:
    first, stop = share(len(ids), part, parts)
    step = max(1, BLOCK_ROWS * MEDIUM // x.shape[1])
    for start in range(first, stop, step):
        rows = start, min(start + step, stop)
        _divide_strips(x, totals, ids, rows, _divide_strips(x, totals, ids, rows, 0, MEDIUM), 1)


@Kernel
def _add_products(totals: np.ndarray, a: np.ndarray, b: np.ndarray, ids: np.ndarray, part: int, parts: int) -> None:
    for i in range(len(ids)):
        if owns(ids[i], part, parts):
            group = np.uint64(ids[i])
            for column in range(a.shape[1]):
                totals[group, column] += np.float64(a[i, column]) * np.float64(b[i, column])


@Kernel
def _scale_differences(
    out: np.ndarray, a: np.ndarray, b: np.ndarray, totals: np.ndarray, ids: np.ndarray, part: int, parts: int
) -> None:
    first, stop = share(len(ids), part, parts)
    for i in range(first, stop):
        group = np.uint64(max(ids[i], 0))
        for column in range(a.shape[1]):
            out[np.uint64(i), column] = (a[i, column] - totals[group, column]) * b[i, column] if ids[i] >= 0 else 0.0
