"""Runs of rows, and the launch of the kernels that walk them.

Such a kernel gives each column of a short run a thread, and each strip of columns of a long run a block.
"""

from typing import Any, NamedTuple, Optional, Sequence

import numpy as np

from ..._base.dtypes import INT64
from ..interface import segment_starts
from .device import Device
from .rows import Columns
from .view import View

_CELLS_PER_STEP = 50_000  # that a GPU gets through while one thread takes a step down its run
_SECTOR_ELEMENTS = 8  # a strip this wide reads whole sectors of memory
_MOST_BLOCKS_FOR_LONG_RUNS = 1024  # there may be no such run


class Runs(NamedTuple):
    """Addresses of int64 vectors. The rows of run r are at the ``lengths[r]`` places from ``starts[r]`` on."""

    words: int  # the row at each place, in the bits of ``row_mask``. With none, it is the place itself
    row_mask: int
    starts: int  # with these, run r has id r. With none it starts at place r, and is empty if the one before has its id
    lengths: int
    ids: int  # of each row, where there are no starts
    size: int  # the number of runs
    long: int  # how many may get a block each, and then those runs. 0 if there can be none
    most_long: int
    memory: View  # which holds the vectors

    def lengths_vector(self) -> View:
        return View(self.memory.owner, self.lengths, (self.size,), INT64)


class Walk(NamedTuple):
    """``Runs`` as a kernel's argument."""

    words: int
    row_mask: int
    starts: int
    lengths: int
    ids: int
    runs: int
    long: int
    longest_short: int
    strip: int  # the columns that a block takes of a long run: a power of two


def shortest_long_run(device: Device) -> int:
    return max(4, device.block // 4 + 1)


def upload_runs(device: Device, lengths: np.ndarray, first_parts: Sequence[np.ndarray] = ()) -> Runs:
    """Runs of consecutive places, in one copy. Their memory begins with the given int64 vectors."""
    count, (long,) = len(lengths), (lengths >= shortest_long_run(device)).nonzero()
    bounds = segment_starts(lengths)
    bounds[-1] = len(long)
    memory = device.send(np.concatenate([*first_parts, lengths, bounds, long]))
    at = memory.address + 8 * sum(map(len, first_parts))
    return Runs(0, -1, at + 8 * count, at, 0, count, at + 16 * count if len(long) else 0, len(long), memory)


def walk_of(device: Device, runs: Runs, rows: int, columns: Columns, vector: int = 1) -> Walk:
    """The more work there is, the longer a run can be left to one thread, which is the cheaper way."""
    longest_short = max(shortest_long_run(device) - 1, rows * columns.width * vector // _CELLS_PER_STEP)
    strip = min(device.lanes_for(columns.width), max(2, min(_SECTOR_ELEMENTS // vector, device.block // 32)))
    return Walk._make((*runs[:7], longest_short, strip))


def launch_on_runs(
    device: Device, kernel: str, runs: Runs, walk: Walk, columns: Columns, *rest: Any, dtype: Optional[np.dtype]
) -> None:
    long_blocks = min(runs.most_long * -(-columns.width // walk.strip), _MOST_BLOCKS_FOR_LONG_RUNS)
    device.launch(kernel, long_blocks * device.block + runs.size * columns.width, walk, columns, *rest, dtype=dtype)
