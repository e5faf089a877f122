"""Segment reductions of Dask arrays.

A sum of floats takes the chunks in order, each continuing from the result of the one before, which gives the bits of
the call in memory. The other reductions take them in any order, and merge the results in a tree.
"""

import functools
import itertools
from typing import Any, Dict, List, Optional, Tuple

import numpy as np

from .._arrays.dask import is_dask_array
from .._backends.interface import ADD
from .._base.dtypes import native_dtype
from .._base.geometry import product
from .._core.call import Call
from .._core.convert import convert
from ._arguments import checked_axis, checked_count
from ._groups import Groups
from ._lazy import check_chunks_are_known, checked_sample, meta_like
from ._lazy_pacing import Key, Turn, paced_graph
from ._rows import checked_rows
from ._segment_ids import check_ids_form, check_one_id_per_row, check_table_size, checked_size, ids_vector
from ._segment_plan import Reduction, Unfinished, reduce

_CHUNKS_AHEAD = 4  # that are loaded while an ordered sum works on one
_MERGED_AT_ONCE = 4
_SMALLEST_RESULT_CHUNK = 1 << 20  # bytes: cutting the result finer would only multiply the tasks


def lazy_reduce(reduction: Reduction, data: Any, segment_ids: Any, num_segments: Any, axis: Any) -> Any:
    import dask.array as da
    from dask.base import tokenize

    x, ids, size, axis = _checked(reduction, data, segment_ids, num_segments, axis)
    name = f"{reduction.op}-{tokenize(x, ids, size, axis)}"
    dtype = native_dtype(x.dtype)
    bounds = _result_bounds(x, axis, size, reduction.table_dtype(dtype).itemsize)
    is_ordered = reduction.combine == ADD and dtype.kind in "fc"
    first_rows = [0, *itertools.accumulate(x.chunks[axis])][:-1]
    others = list(itertools.product(*[range(count) for at, count in enumerate(x.numblocks) if at != axis]))

    def key(prefix: str, number: int, other: Tuple[int, ...]) -> Key:
        return (prefix, *other[:axis], number, *other[axis:])

    tasks: Dict[Key, Any] = {}
    for other, (part, span) in itertools.product(others, enumerate(zip(bounds, bounds[1:]))):
        steps = [(*key(f"chunk-{name}", part, other), i) for i in range(len(first_rows))]
        for i, first_row in enumerate(first_rows):
            is_last = not is_ordered or i == len(steps) - 1
            fold = functools.partial(_reduce_chunk, reduction, size, axis, span, first_row, is_last)
            before = steps[i - 1] if is_ordered and i else None
            tasks[steps[i]] = (fold, key(x.name, i, other), (ids.name, i), before)
        final = (
            steps[-1] if is_ordered else _add_merges(tasks, steps, reduction, axis, key(f"merge-{name}", part, other))
        )
        tasks[key(name, part, other)] = tasks.pop(final)
    turns = [
        Turn(
            [key(x.name, i, other), (ids.name, i)],
            [(*key(f"chunk-{name}", part, other), i - _CHUNKS_AHEAD) for part in range(len(bounds) - 1)]
            * (i >= _CHUNKS_AHEAD),
        )
        for i in range(len(first_rows) if is_ordered else 0)
        for other in others
    ]
    chunks = (*x.chunks[:axis], tuple(np.diff(bounds).tolist()), *x.chunks[axis + 1 :])
    meta = meta_like(x, x.ndim, reduction.result_dtype(dtype))
    return da.Array(paced_graph(name, tasks, [x, ids], turns), name, chunks, meta=meta)


def _checked(reduction: Reduction, x: Any, ids: Any, num_segments: Any, axis: Any) -> Tuple[Any, Any, int, int]:
    """The data and the ids as Dask arrays that are cut alike, the number of groups, and the axis."""
    import dask.array as da

    op = reduction.op
    if isinstance(ids, Groups):
        raise TypeError(f"{op}: data is a Dask array, and a Groups cannot be cut into chunks. Pass the ids themselves.")
    if num_segments is None:
        raise TypeError(
            f"{op}: a lazy result needs its shape, and nothing is computed to find it. "
            "Pass num_segments, such as int(segment_ids.max()) + 1."
        )
    size = checked_count(op, "num_segments", num_segments)
    x = x if is_dask_array(x) else convert(op, "data", x, None, None)
    sample = checked_sample(op, "data", x)
    Call(op, "data", sample).run(checked_rows, "data", sample, reduction.kinds)
    axis = checked_axis(op, axis, x.ndim)
    if not is_dask_array(ids):
        ids = Call(op, "segment_ids", ids).run(_copy_on_host, ids)
    check_ids_form(op, ids)
    for name, array in (("data", x), ("segment_ids", ids)):
        check_chunks_are_known(op, name, array.shape)
    check_one_id_per_row(op, ids.shape[0], "data", x.shape, axis)
    chunk = getattr(x, "chunksize", x.shape)  # the whole of a lazy result need not fit anywhere
    check_table_size(op, (*chunk[:axis], size, *chunk[axis + 1 :]), num_segments)
    if not is_dask_array(x):
        x = da.from_array(x, [ids.chunks[0] if at == axis else -1 for at in range(x.ndim)], asarray=False)
    cuts = (x.chunks[axis],)
    if ids.shape == (0,):  # Dask leaves an empty array's chunks as they are
        ids = np.empty(0, np.int64)
    ids = ids.rechunk(cuts, method="tasks") if is_dask_array(ids) else da.from_array(ids, cuts, asarray=False)
    return x, ids, size, axis


def _copy_on_host(call: Call, ids: Any) -> np.ndarray:
    return np.array(call.memory.download(ids_vector(call, ids)))


def _result_bounds(x: Any, axis: int, size: int, itemsize: int) -> List[int]:
    """Cuts the groups so that no chunk of the result is much larger than one of the data."""
    row_bytes = product(x.chunksize[:axis] + x.chunksize[axis + 1 :]) * itemsize
    most_bytes = max(2 * product(x.chunksize) * x.dtype.itemsize, _SMALLEST_RESULT_CHUNK)
    return [*range(0, max(size, 1), max(1, most_bytes // max(row_bytes, 8))), size]


def _add_merges(tasks: Dict[Key, Any], keys: List[Key], reduction: Reduction, axis: int, prefix: Key) -> Key:
    """Gives the key of the tree's root."""
    merge, numbers = functools.partial(_merge, reduction, axis), itertools.count()
    while len(keys) > 1:
        batches = [keys[start : start + _MERGED_AT_ONCE] for start in range(0, len(keys), _MERGED_AT_ONCE)]
        keys = [(*prefix, next(numbers)) for _ in batches]
        tasks.update({key: (merge, *batch) for key, batch in zip(keys, batches)})
    return keys[0]


def _reduce_chunk(
    reduction: Reduction, size: int, axis: int, span: Tuple[int, int], first_row: int, is_last: bool,
    x: Any, ids: Any, before: Optional[Unfinished],
) -> Any:  # fmt: skip
    """Of the groups in ``span``. The others count as padding."""
    low, high = span

    def check(call: Call) -> None:
        checked_size(call, ids_vector(call, ids), size, first_row)

    Call(reduction.op, "segment_ids", ids).run(check)
    if high - low < size:
        ids = convert(reduction.op, "segment_ids", ids, np.dtype(np.int64), None)
        ids = (ids - (low - 1)) * ((low <= ids) & (ids < high)) - 1
    return Call(reduction.op, "data", x).run(reduce, reduction, x, ids, high - low, axis, before, is_last)


def _merge(reduction: Reduction, axis: int, table: Any, *others: Any) -> Any:
    rows = np.arange(table.shape[axis])
    for x in others:
        table = Call(reduction.op, "data", x).run(reduce, reduction, x, rows, len(rows), axis, Unfinished(table, None))
    return table
