"""Pools long segments down each column: for vectors, narrow rows and Fortran order, where lanes across a row fail.

A run is one column of one segment. The kernels take the transposed matrix.
"""

from typing import Any, Tuple

import numpy as np

from ..summation import SUM_BLOCK
from .kernel import Kernel, helper, inlined
from .lanes import any_lane, first_lane, largest_lane, where
from .memory import as_total, load
from .rows import share

SHORTEST_RUN = 32  # on average, for these kernels to pay. Also their number of lanes


@inlined
def _run(columns: np.ndarray, starts: np.ndarray, number: int) -> np.ndarray:
    segment = number // len(columns)
    return columns[number - segment * len(columns)][starts[segment] : starts[segment + 1]]


@inlined
def _add_four(zero: Any, a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, count: int) -> Tuple[Any, ...]:
    """Add the first terms of four runs side by side, as each addition must wait for the one before it."""
    of_a = of_b = of_c = of_d = zero
    for row in range(count):
        of_a, of_b, of_c, of_d = of_a + a[row], of_b + b[row], of_c + c[row], of_d + d[row]
    return of_a, of_b, of_c, of_d


@helper
def _add_blocks(total: Any, zero: Any, run: np.ndarray) -> Any:
    """Add the sums of a run's blocks to the total, taking four blocks at a time."""
    first = 0
    while first + 4 * SUM_BLOCK <= len(run):
        a = run[first:]
        of_a, of_b, of_c, of_d = _add_four(zero, a, a[SUM_BLOCK:], a[2 * SUM_BLOCK :], a[3 * SUM_BLOCK :], SUM_BLOCK)
        total, first = total + of_a + of_b + of_c + of_d, first + 4 * SUM_BLOCK
    for start in range(first, len(run), SUM_BLOCK):
        block = zero
        for i in range(start, min(start + SUM_BLOCK, len(run))):
            block += run[np.uint64(i)]
        total += block
    return total


@helper
def _add_later_blocks(sums: np.ndarray, runs: Tuple[np.ndarray, ...]) -> None:
    """Finish up to four ``sums``, which are those of their runs' first blocks."""
    (a, b, c, d), zero, first, last = runs, sums.dtype.type(0), SUM_BLOCK, len(sums) - 1
    totals = as_total(sums[0]), as_total(sums[min(1, last)]), as_total(sums[min(2, last)]), as_total(sums[last])
    # Columns of the same rows share their cache lines, so they go together as far as they can.
    while last > 1 and first + SUM_BLOCK <= min(len(a), len(b), len(c), len(d)):
        of_a, of_b, of_c, of_d = _add_four(zero, a[first:], b[first:], c[first:], d[first:], SUM_BLOCK)
        totals, first = (totals[0] + of_a, totals[1] + of_b, totals[2] + of_c, totals[3] + of_d), first + SUM_BLOCK
    for number in range(len(sums)):
        sums[number] = _add_blocks(totals[number], zero, runs[number][first:])


@inlined
def _add_first_block(block: Any, run: np.ndarray, done: int) -> Any:
    for i in range(done, min(len(run), SUM_BLOCK)):
        block += run[np.uint64(i)]
    return block


@Kernel
def sum_runs(sums: np.ndarray, columns: np.ndarray, starts: np.ndarray, mean: bool, part: int, parts: int) -> None:
    first, stop = share(len(sums), part, parts)
    for i in range(first, stop, 4):
        j, k, m = min(i + 1, stop - 1), min(i + 2, stop - 1), min(i + 3, stop - 1)
        a, b, c, d = (
            _run(columns, starts, i),
            _run(columns, starts, j),
            _run(columns, starts, k),
            _run(columns, starts, m),
        )
        done = min(len(a), len(b), len(c), len(d), SUM_BLOCK)
        of_a, of_b, of_c, of_d = _add_four(sums.dtype.type(0), a, b, c, d, done)
        sums[i], sums[j] = _add_first_block(of_a, a, done), _add_first_block(of_b, b, done)
        sums[k], sums[m] = _add_first_block(of_c, c, done), _add_first_block(of_d, d, done)
        if max(len(a), len(b), len(c), len(d)) > SUM_BLOCK:
            _add_later_blocks(sums[i : m + 1], (a, b, c, d))
        for number in range(i, m + 1 if mean else i):
            length = len(a if number == i else b if number == j else c if number == k else d)
            sums[number] /= sums.dtype.type(max(length, 1))


@inlined
def _place_of_max(run: np.ndarray) -> int:
    """The first NaN, or else the first maximum. The last lanes overlap those before them."""
    last = len(run) - SHORTEST_RUN
    peaks = load(run, last, SHORTEST_RUN, run.dtype)
    are_numbers = peaks == peaks
    for i in range(0, last, SHORTEST_RUN):
        values = load(run, i, SHORTEST_RUN, run.dtype)
        peaks = where(values > peaks, values, peaks)
        are_numbers &= values == values
    has_nan, peak = any_lane(~are_numbers), largest_lane(peaks)
    for i in range(0, len(run), SHORTEST_RUN):
        values = load(run, min(i, last), SHORTEST_RUN, run.dtype)
        lane = first_lane(~(values == values)) if has_nan else first_lane(values == peak)
        if lane < SHORTEST_RUN:
            return min(i, last) + lane
    return 0  # another thread has changed the run


@Kernel
def max_runs(
    maxes: np.ndarray, which: np.ndarray, columns: np.ndarray, starts: np.ndarray, part: int, parts: int
) -> None:
    """The columns are contiguous."""
    first, stop = share(len(maxes), part, parts)
    for number in range(first, stop):
        run = _run(columns, starts, number)
        place = _place_of_max(run) if len(run) >= SHORTEST_RUN else 0
        for row in range(len(run) if len(run) < SHORTEST_RUN else 0):
            if run[place] == run[place] and not run[row] <= run[place]:  # a NaN beats any number, and stays
                place = row
        maxes[number], which[number] = (run[place], place) if len(run) else (maxes.dtype.type(0), -1)
