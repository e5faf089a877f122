"""Adds the whole blocks of a Dask array's chunks side by side, where the groups are few and long.

A sum must take the chunks in order, and they would pile up while they wait for their turn. But once the rows before a
chunk have been counted, its whole blocks (see ``summation.py``) can be added. Only their sums wait, and a few rows.
"""

import functools
from typing import Any, Dict, NamedTuple

import numpy as np

from .._backends.interface import ADD, Grouping, Runs
from .._backends.numpy import NUMPY
from .._backends.summation import SUM_BLOCK, term_dtype, total_dtype
from .._core.call import Call, on_host
from ._rows import dtype_of_sums
from ._segment_ids import checked_size, ids_vector
from ._segment_plan import Unfinished
from ._take import take_along

_FEWEST_BLOCKS = 8  # of each group in a chunk, on average: up to two of them are left as rows


class Condensed(NamedTuple):
    """A chunk whose whole blocks have been added. The arrays are of its kind, and the ids NumPy's."""

    rows: Any  # the others: for each group, those that fill its unfinished block, and those after its last whole one
    ids: np.ndarray
    sums: Any  # of the blocks, along the first axis
    block_ids: np.ndarray


def suits_condensing(x: Any, axis: int, size: int) -> bool:
    return x.numblocks[axis] > 1 and x.size > 0 and 0 < _FEWEST_BLOCKS * SUM_BLOCK * size <= x.chunksize[axis]


def running_counts(op: str, ids: Any, size: int) -> Any:
    """Return a row for each chunk, with each group's rows up to the end of it. They wrap, at a multiple of a block."""
    options = {"new_axis": 1, "chunks": (1, size), "meta": np.empty((0, 0), np.uint8), "token": "count"}
    counts = ids.map_blocks(functools.partial(_count, op, size), **options)
    return counts.cumsum(0, np.uint8, method="blelloch")  # in a tree, so that no chunk waits long


def condense(op: str, axis: int, chunk: Any, ids: Any, counts: np.ndarray) -> Condensed:
    ids = Call(op, "segment_ids", ids).run(_ids_on_host, ids)
    return Call(op, "data", chunk).run(_condense, axis, chunk, ids, counts[0])


def add_whole_blocks(call: Call, condensed: Condensed, state: Unfinished) -> None:
    """Finish the chunk, once its other rows have been added to ``state``. That has given each group a slot."""
    counts, slots, totals = (call.view("an earlier chunk's result", x) for x in state.carry)
    backend, ids = call.memory, condensed.block_ids
    if condensed.sums.size:
        by_slot = Grouping(backend.upload(on_host(backend, slots)[ids] - 1), totals.shape[0])
        backend.fold_groups(ADD, totals, call.array("data", condensed.sums), by_slot)
        rows = backend.upload(np.full(len(ids), SUM_BLOCK, np.int64))
        backend.fold_groups(ADD, counts, rows, Grouping(backend.upload(ids.astype(np.int64)), counts.size))


def _count(op: str, size: int, ids: Any, block_info: Dict[Any, Any]) -> np.ndarray:
    def check_and_count(call: Call) -> np.ndarray:
        checked_size(call, ids_vector(call, ids), size, block_info[0]["array-location"][0][0])
        return NUMPY.count_ids(Grouping(_ids_on_host(call, ids), size))

    return Call(op, "segment_ids", ids).run(check_and_count).astype(np.uint8)[None]


def _ids_on_host(call: Call, ids: Any) -> np.ndarray:
    return np.ascontiguousarray(on_host(call.memory, ids_vector(call, ids)), np.int64)


def _condense(call: Call, axis: int, chunk: Any, ids: np.ndarray, counts: np.ndarray) -> Condensed:
    x = call.array("data", chunk)
    backend, dtype = call.backend(x), term_dtype(dtype_of_sums(x.dtype, True))
    order, _, lengths, groups = (backend if call.gpu is None else NUMPY).order_by_id(ids, len(counts))
    heads = np.minimum(SUM_BLOCK - (counts[groups] - lengths) % SUM_BLOCK, lengths)
    blocks, tails = np.divmod(lengths - heads, SUM_BLOCK)
    parts = np.stack([heads, blocks * SUM_BLOCK, tails], 1).ravel().astype(np.intp)
    is_in_block = np.tile([False, True, False], len(groups)).repeat(parts)
    order = order[: len(is_in_block)]  # without the padding
    others, rows = order[~is_in_block], x.transpose([axis, *range(axis), *range(axis + 1, x.ndim)])

    sums = backend.empty((int(blocks.sum()), *rows.shape[1:]), dtype)
    if sums.size:
        backend.sum_groups(sums, rows, _by_block(call, order[is_in_block], len(ids)), False)
    wide = call.result(backend.copy(sums, total_dtype(dtype)))
    return Condensed(take_along(call, chunk, others, axis), ids[others], wide, groups.repeat(blocks.astype(np.intp)))


def _by_block(call: Call, order: np.ndarray, row_count: int) -> Grouping[Any]:
    """Return a group for each block of the rows in ``order``."""
    numbers, ids = np.arange(len(order) // SUM_BLOCK), np.full(row_count, -1, np.int64)
    ids[order.reshape(-1, SUM_BLOCK)] = numbers[:, None]
    runs = Runs(order, numbers * SUM_BLOCK, np.full(len(numbers), SUM_BLOCK), numbers)
    return Grouping(ids, len(numbers), runs) if call.gpu is None else Grouping(call.gpu.upload(ids), len(numbers))
