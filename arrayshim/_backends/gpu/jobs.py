"""Tables that let one launch work through any number of arrays, of any layout and dtype.

A job is a row of int64: the columns below, then an extent, a source stride and a target stride for each axis,
innermost first. Jobs are cut into tiles, and a block takes one tile at a time.
"""

from typing import NamedTuple, Sequence, Tuple

import numpy as np

from ..._base.dtypes import dtype_code
from ..._base.geometry import merged_axes
from .device import Device
from .view import View

FIRST_TILE, SIZE, NDIM, SOURCE, SOURCE_CODE, TARGET, TARGET_CODE, AXES = range(8)


class Jobs(NamedTuple):
    """The first arguments of a kernel that takes jobs."""

    table: View
    job_of_tile: int  # the address of where each tile's job begins in the table
    tiles: int
    tile: int  # elements


def upload_jobs(device: Device, pairs: Sequence[Tuple[View, View]], tile: int) -> Jobs:
    """Jobs for non-empty (source, target) pairs, each of one shape."""
    rows = []
    for source, target in pairs:
        axes = merged_axes(source.shape, source.strides, target.strides)
        row = [0, source.size, len(axes)]
        row += [source.address, dtype_code(source.dtype), target.address, dtype_code(target.dtype)]
        rows.append(row + [number for axis in axes for number in axis])
    width = max(map(len, rows))
    return _cut_and_upload(device, np.array([row + [0] * (width - len(row)) for row in rows], np.int64), tile)


def contiguous_jobs(
    device: Device, sources: np.ndarray, targets: np.ndarray, sizes: np.ndarray, dtype: np.dtype, tile: int
) -> Jobs:
    """Jobs between non-empty vectors, given by their addresses."""
    code, step = dtype_code(dtype), dtype.itemsize
    table = np.empty((len(sizes), AXES + 3), np.int64)
    table[:] = 0, 0, 1, 0, code, 0, code, 0, step, step
    table[:, SOURCE], table[:, TARGET] = sources, targets
    table[:, SIZE] = table[:, AXES] = sizes
    return _cut_and_upload(device, table, tile)


def _cut_and_upload(device: Device, table: np.ndarray, tile: int) -> Jobs:
    tiles = (table[:, SIZE] + (tile - 1)) // tile
    table[:, FIRST_TILE] = np.add.accumulate(tiles) - tiles
    job_of_tile = np.arange(0, table.size, table.shape[1], dtype=np.int64).repeat(tiles.astype(np.intp, copy=False))
    memory = device.send(np.concatenate([table.reshape(-1), job_of_tile]))
    return Jobs(memory, memory.address + table.nbytes, len(job_of_tile), tile)
