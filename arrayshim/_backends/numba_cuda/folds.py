"""Maxima, minima, their positions and integer sums of runs, which need no order.

The dtype is a signed integer of the elements' size: see ``Keys``. A partial result is the sum of the keys, or the
largest key and the first row that has it.
"""

import functools
from typing import Any, Callable, Tuple

import numpy as np

from ..._base.dtypes import dtype_code
from ..gpu.device import BLOCK
from ..gpu.folds import Keys
from ..gpu.rows import Columns, Rows
from ..gpu.runs import Walk
from .any_dtype import load_bits, load_integer, store_bits
from .common import column_at, count_below
from .language import Kernel, array_at, cuda, device, kernel_for_dtype
from .one_dtype import element_of
from .runs import Cell, cell_of, count_tasks, row_at

Partial = Tuple[Any, Any]

_LARGEST = 2**63 - 1


@device
def _key(keys: Keys, bits: Any) -> Any:
    sign = bits >> 63
    key = (((bits & keys.kept) ^ (sign & keys.magnitude)) + (sign & keys.zeros_tie)) ^ keys.flipped
    return np.int64(_LARGEST) if bits & keys.magnitude > keys.infinity else key


@device
def _nothing(keys: Keys) -> Partial:
    return np.int64(0) if keys.adds else ~np.int64(_LARGEST), np.int64(_LARGEST)


@device
def _merged(keys: Keys, a: Partial, key: Any, row: Any) -> Partial:
    wins = (key > a[0]) | ((key == a[0]) & (row < a[1]))
    return a[0] + key if keys.adds else key if wins else a[0], row if wins else a[1]


@functools.lru_cache(maxsize=None)
def _row_merger(dtype: np.dtype) -> Callable[..., Partial]:
    load = element_of(dtype).load

    @device
    def with_rows(
        partial: Partial, keys: Keys, x: int, stride: int, walk: Walk, first: int, stop: int, step: int
    ) -> Any:
        while first < stop:  # two loads in flight
            a, b = row_at(walk, first), row_at(walk, min(first + step, stop - 1))
            a_key, b_key = _key(keys, load(x + a * stride)), _key(keys, load(x + b * stride))
            b_key = 0 if keys.adds and first + step >= stop else b_key  # a row that is taken twice changes no extreme
            partial = _merged(keys, _merged(keys, partial, a_key, a), b_key, b)
            first += 2 * step
        return partial

    return with_rows


@device
def _is_within_long_run(walk: Walk, first: int, stop: int) -> bool:
    if not walk.starts:
        ids = array_at(np.int64, walk.ids)
        return ids[row_at(walk, first)] == ids[row_at(walk, stop - 1)]
    run = count_below(walk.starts, walk.runs, first + 1) - 1
    length = array_at(np.int64, walk.lengths)[run] if run >= 0 else 0
    return length > walk.longest_short and array_at(np.int64, walk.starts)[run] + length >= stop


@kernel_for_dtype
def fold_tiles(dtype: np.dtype) -> Kernel:
    with_rows = _row_merger(dtype)

    def fold_tiles(
        walk: Walk, columns: Columns, vector: int, x: Rows, keys: Keys, partials: int, tile: int, tiles: int
    ) -> None:
        out, count = array_at(np.int64, partials), tiles * columns.width if array_at(np.int64, walk.long)[0] else 0
        for i in range(cuda.grid(1), count, cuda.gridsize(1)):
            first, values = i // columns.width * tile, column_at(x, columns, i % columns.width)
            if _is_within_long_run(walk, first, first + tile):
                out[2 * i], out[2 * i + 1] = with_rows(
                    _nothing(keys), keys, values, x.stride, walk, first, first + tile, 1
                )

    return fold_tiles


@device
def _across_lanes(partial: Partial, keys: Keys, cell: Cell, strip: int, shared: Any) -> Partial:
    """The result is lane 0's."""
    t, half = cuda.threadIdx.x, cell.lanes // 2
    while half > 0:
        if half <= cell.lane < 2 * half:
            shared[t], shared[BLOCK + t] = partial
        cuda.syncthreads()
        if cell.lane < half:
            partial = _merged(keys, partial, shared[t + half * strip], shared[BLOCK + t + half * strip])
        half //= 2
    cuda.syncthreads()
    return partial


_TWO_BLOCKS = 2 * BLOCK


@kernel_for_dtype
def fold_runs(dtype: np.dtype) -> Kernel:
    """With ``positions``, that table gets the winning rows, and -1 there means that the cell holds nothing yet.

    Consecutive rows are pooling's, whose positions are int32 and count within the run.
    """
    with_rows, load, code = _row_merger(dtype), element_of(dtype).load, dtype_code(dtype)

    def fold_runs(
        walk: Walk, columns: Columns, vector: int, x: Rows, keys: Keys, partials: int, tile: int, table: Rows,
        cell_size: int, is_new: int, positions: Rows, first_row: int,
    ) -> None:  # fmt: skip
        shared, of_tiles = cuda.shared.array(_TWO_BLOCKS, np.int64), array_at(np.int64, partials)
        for task in range(cuda.blockIdx.x, count_tasks(walk, columns.width), cuda.gridDim.x):
            cell = cell_of(walk, columns.width, task)
            values, partial, first = column_at(x, columns, cell.column), _nothing(keys), cell.first
            if cell.lanes > 1:
                first_tile = (first + tile - 1) // tile
                head_stop, stop_tile = min(first_tile * tile, cell.stop), max(first_tile, cell.stop // tile)
                partial = with_rows(partial, keys, values, x.stride, walk, first + cell.lane, head_stop, cell.lanes)
                for t in range(first_tile + cell.lane, stop_tile, cell.lanes):
                    at = 2 * (t * columns.width + cell.column)
                    partial = _merged(keys, partial, of_tiles[at], of_tiles[at + 1])
                first = stop_tile * tile + cell.lane
            partial = with_rows(partial, keys, values, x.stride, walk, first, cell.stop, cell.lanes)
            if cell.lanes > 1:
                partial = _across_lanes(partial, keys, cell, walk.strip, shared)
            is_empty, (key, row) = cell.first == cell.stop, partial
            if not cell.writes or (is_empty and not is_new):
                continue
            target = column_at(table, columns, cell.column) + cell.group * table.stride
            at = column_at(positions, columns, cell.column) + cell.group * positions.stride
            position = array_at(np.int64, at)
            if keys.adds:
                store_bits(target, cell_size, key if is_new else key + load_bits(target, cell_size))
            elif is_new or (positions.address != 0 and position[0] < 0) or _key(keys, load_integer(target, code)) < key:
                store_bits(target, cell_size, np.int64(keys.neutral) if is_empty else load(values + row * x.stride))
                if positions.address and walk.words:
                    position[0] = -1 if is_empty else first_row + row
                elif positions.address:
                    array_at(np.int32, at)[0] = -1 if is_empty else row - cell.first

    return fold_runs
