"""Deals out the runs of ``gpu.runs``, and adds their terms in order.

A task is a block's work: first a strip of columns of each long run, whose rows the block's threads share, and then a
column of a short run for each thread.
"""

from typing import Any, Callable, NamedTuple

import numpy as np

from ..gpu.device import BLOCK
from ..gpu.runs import Walk
from .common import quotient
from .language import array_at, cuda, device

_STAGED = 8  # terms for each thread, between two barriers
_UNROLLED = 32  # a loop of fixed length is unrolled, so that its loads overlap
STAGED_TERMS = _STAGED * BLOCK


class Cell(NamedTuple):
    group: int
    column: int
    first: int  # its rows are at the places from this to before stop
    stop: int
    lane: int  # among the threads that share them, which are a strip apart in the block
    lanes: int
    writes: bool  # true for one of those, unless they have no cell


@device
def row_at(walk: Walk, place: int) -> int:
    """Return the row at a place of the sorted order. With no words, the rows are in order already."""
    return array_at(np.int64, walk.words)[place] & walk.row_mask if walk.words else place


@device
def _long_tasks(walk: Walk, width: int) -> int:
    return array_at(np.int64, walk.long)[0] * (quotient(width - 1, walk.strip) + 1) if walk.long else 0


@device
def count_tasks(walk: Walk, width: int) -> int:
    return _long_tasks(walk, width) + quotient(walk.runs * width - 1, cuda.blockDim.x) + 1


@device
def cell_of(walk: Walk, width: int, task: int) -> Cell:
    """Every thread of a block gets one, so that there may be barriers where ``lanes`` is more than 1."""
    t, long_tasks = cuda.threadIdx.x, _long_tasks(walk, width)
    is_long = task < long_tasks
    i = task if is_long else (task - long_tasks) * cuda.blockDim.x + t
    per_run = quotient(width - 1, walk.strip) + 1 if is_long else width
    number = quotient(i, per_run)
    run = array_at(np.int64, walk.long)[1 + number] if is_long else min(number, walk.runs - 1)
    length, first = array_at(np.int64, walk.lengths)[run], array_at(np.int64, walk.starts)[run] if walk.starts else run
    has_rows = number < walk.runs and (length > walk.longest_short) == is_long and (length > 0 or walk.starts != 0)
    column, lane, lanes = i - number * per_run, 0, 1
    if is_long and has_rows:
        column = column * walk.strip + (t & (walk.strip - 1))
        lane, lanes = quotient(t, walk.strip), quotient(cuda.blockDim.x, walk.strip)
    group = array_at(np.int64, walk.ids)[row_at(walk, run)] if has_rows and not walk.starts else run
    writes = has_rows and lane == 0 and column < width
    return Cell(group, min(column, width - 1), first, first + length if has_rows else first, lane, lanes, writes)


def ordered_sum(term: Callable[[Any, int], Any]) -> Callable[[Any, Walk, Cell, Any, Any], Any]:
    """Makes a function that adds ``term(source, row)`` for a cell's rows in order. Its result is lane 0's."""

    @device
    def sum_in_order(total: Any, walk: Walk, cell: Cell, source: Any, staged: Any) -> Any:
        last, t = cell.stop - 1, cuda.threadIdx.x
        if cell.lanes == 1:
            for k in range(cell.first, cell.stop, 2):  # two loads in flight
                a, b = term(source, row_at(walk, k)), term(source, row_at(walk, min(k + 1, last)))
                total = total + a + b if k < last else total + a
            return total
        for k in range(cell.first, cell.stop, _STAGED * cell.lanes):  # only one thread can add, so the others fetch
            for j in range(_STAGED):
                staged[j * cuda.blockDim.x + t] = term(source, row_at(walk, min(k + j * cell.lanes + cell.lane, last)))
            cuda.syncthreads()
            count = min(_STAGED * cell.lanes, cell.stop - k) if cell.lane == 0 else 0
            whole = count - count % _UNROLLED
            for first in range(0, whole, _UNROLLED):
                for j in range(_UNROLLED):  # an unsigned index needs no check for counting from the end
                    total += staged[np.uint64((first + j) * walk.strip + t)]
            for j in range(whole, count):
                total += staged[j * walk.strip + t]
            cuda.syncthreads()
        return total

    return sum_in_order
