"""The one order in which every backend adds the floats of a group or a segment, so that a long sum does not drift.

1. The rows are cut into blocks of ``SUM_BLOCK``, counted from the group's first row.
2. Each block is added in order from +0, in ``term_dtype``.
3. The blocks' sums are added in order from +0, in ``total_dtype``, and that total is rounded to ``term_dtype``.

A mean then divides by the count. In float32 a block errs by at most 127 * 2**-24 of its magnitudes, or 7.6e-6. The
781,250 blocks of 1e8 rows add at most that many times 2**-53, or 8.7e-11.
"""

from typing import Generic, Iterator, TypeVar

A = TypeVar("A")

SUM_BLOCK = 128  # a power of two. The CUDA C kernels know this number too


class Carry(Generic[A]):
    """What a sum keeps between pieces of its rows, besides the table that holds each group's unfinished block.

    All three arrays begin as zeros. Only a group that has filled a block gets a row of ``totals``.
    """

    def __init__(self, counts: A, slots: A, totals: A) -> None:
        self.counts = counts  # int64: each group's rows so far
        self.slots = slots  # int64: each group's row of totals, counted from 1; and last, how many are taken
        self.totals = totals  # of the full blocks

    def __iter__(self) -> Iterator[A]:
        return iter((self.counts, self.slots, self.totals))


def count_slots(groups: int, rows: int) -> int:
    """Return the most groups that can fill a block."""
    return min(groups, rows // SUM_BLOCK)
