"""Segment reductions of Dask arrays.

A sum of floats takes the chunks in order, each task continuing from the result of the one before, which gives the bits
of the call in memory. The other reductions take them in any order, and merge the results in a tree.
"""

import functools
import itertools
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

import numpy as np

from .._base.dtypes import native_dtype
from .._base.geometry import product
from .._core.call import Call
from .._core.convert import convert
from .._interop.lazy import check_chunks_are_known, checked_sample, meta_like
from .._interop.refused import is_lazy
from ._arguments import checked_axis, checked_count
from ._groups import Groups
from ._rows import checked_rows
from ._segment_ids import check_ids_form, check_one_id_per_row, check_table_size, checked_size, ids_vector
from ._segment_plan import Reduction, Unfinished, reduce

Key = Tuple[Any, ...]

_CHUNKS_AHEAD = 4  # that are loaded while an ordered sum works on one
_MERGED_AT_ONCE = 4
_TABLES_OF_DATA = 12  # that a task of such a sum takes, to repay copying its table and totals, and sending them on


class Part(NamedTuple):
    """The groups from ``low`` to before ``high``, which make one chunk of the result along the axis."""

    reduction: Reduction
    axis: int
    rows: int  # of all the data
    size: int  # of all the parts
    low: int
    high: int


def lazy_reduce(reduction: Reduction, data: Any, segment_ids: Any, num_segments: Any, axis: Any) -> Any:
    import dask.array as da
    from dask.base import tokenize

    from ._lazy_pacing import Turn, paced_graph

    x, ids, size, axis = _checked(reduction, data, segment_ids, num_segments, axis)
    dtype, is_ordered = reduction.result_dtype(native_dtype(x.dtype)), reduction.adds_floats(x.dtype)
    most_rows = _rows_in_a_chunk(x, axis, dtype.itemsize)
    bounds = [*range(0, max(size, 1), most_rows), size]
    name = f"{reduction.op}-{tokenize(x, ids, axis, size, most_rows)}"
    first_rows = [0, *itertools.accumulate(x.chunks[axis])]
    fewest_rows = min(size * (_TABLES_OF_DATA if is_ordered else 1), most_rows)  # a task writes a whole table
    batches = _batches(first_rows, fewest_rows * dtype.itemsize // x.dtype.itemsize)
    others = list(itertools.product(*[range(count) for at, count in enumerate(x.numblocks) if at != axis]))

    def key(prefix: str, number: int, other: Tuple[int, ...]) -> Key:
        return (prefix, *other[:axis], number, *other[axis:])

    def step(place: int, other: Tuple[int, ...], number: int) -> Key:
        return (*key(f"chunk-{name}", place, other), number)

    tasks: Dict[Key, Any] = {}
    for other, (place, span) in itertools.product(others, enumerate(zip(bounds, bounds[1:]))):
        part = Part(reduction, axis, x.shape[axis], size, *span)
        steps = [step(place, other, number) for number in range(len(batches))]
        for number, batch in enumerate(batches):
            fold = functools.partial(_reduce_chunks, part, not is_ordered or batch is batches[-1])
            chunks = [[key(x.name, i, other), (ids.name, i), first_rows[i]] for i in batch]
            tasks[steps[number]] = (fold, chunks, steps[number - 1] if is_ordered and number else None)
        final = steps[-1] if is_ordered else _add_merges(tasks, steps, part, key(f"merge-{name}", place, other))
        tasks[key(name, place, other)] = tasks.pop(final)
    ahead = max(2, _CHUNKS_AHEAD // len(batches[0]))
    turns = [
        Turn(
            [each for i in batch for each in (key(x.name, i, other), (ids.name, i))],
            [step(place, other, number - ahead) for place in range(len(bounds) - 1) if number >= ahead],
        )
        for number, batch in enumerate(batches if is_ordered else ())
        for other in others
    ]
    cuts = (*x.chunks[:axis], tuple(np.diff(bounds).tolist()), *x.chunks[axis + 1 :])
    return da.Array(paced_graph(name, tasks, [x, ids], turns), name, cuts, meta=meta_like(x, x.ndim, dtype))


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
    x = x if is_lazy(x) else convert(op, "data", x, None, None)
    sample = checked_sample(op, "data", x)
    Call(op, "data", sample).run(checked_rows, "data", sample, reduction.kinds)
    axis = checked_axis(op, axis, x.ndim)
    if not is_lazy(ids):
        ids = Call(op, "segment_ids", ids).run(_copy_on_host, ids)
    check_ids_form(op, ids)
    for name, array in (("data", x), ("segment_ids", ids)):
        check_chunks_are_known(op, name, array.shape)
    check_one_id_per_row(op, ids.shape[0], "data", x.shape, axis)
    chunk = getattr(x, "chunksize", x.shape)  # the whole of a lazy result need not fit anywhere
    check_table_size(op, (*chunk[:axis], size, *chunk[axis + 1 :]), num_segments)
    if not is_lazy(x):
        x = da.from_array(x, [ids.chunks[0] if at == axis else -1 for at in range(x.ndim)], asarray=False)
    cuts = (x.chunks[axis],)
    if ids.shape == (0,):  # Dask leaves an empty array's chunks as they are
        ids = np.empty(0, np.int64)
    ids = ids.rechunk(cuts, method="tasks") if is_lazy(ids) else da.from_array(ids, cuts, asarray=False)
    return x, ids, size, axis


def _copy_on_host(call: Call, ids: Any) -> np.ndarray:
    return np.array(call.memory.download(ids_vector(call, ids)))


def _rows_in_a_chunk(x: Any, axis: int, itemsize: int) -> int:
    """Return how many rows, as wide as x's chunks, fit Dask's ``array.chunk-size``."""
    import dask.config
    from dask.utils import parse_bytes

    row_bytes = product(x.chunksize[:axis] + x.chunksize[axis + 1 :]) * itemsize
    return max(1, parse_bytes(dask.config.get("array.chunk-size")) // max(row_bytes, 1))


def _batches(first_rows: List[int], fewest_rows: int) -> List[range]:
    """Return the numbers of each task's chunks."""
    batches, start, count = [], 0, len(first_rows) - 1
    for stop in range(1, count):
        if first_rows[stop] - first_rows[start] >= fewest_rows:
            batches.append(range(start, stop))
            start = stop
    return [*batches, range(start, count)]


def _add_merges(tasks: Dict[Key, Any], keys: List[Key], part: Part, prefix: Key) -> Key:
    """Gives the key of the tree's root."""
    merge, numbers = functools.partial(_merge, part), itertools.count()
    while len(keys) > 1:
        batches = [keys[start : start + _MERGED_AT_ONCE] for start in range(0, len(keys), _MERGED_AT_ONCE)]
        keys = [(*prefix, next(numbers)) for _ in batches]
        tasks.update({key: (merge, *batch) for key, batch in zip(keys, batches)})
    return keys[0]


def _reduce_chunks(part: Part, is_last: bool, chunks: List[Any], before: Optional[Unfinished]) -> Any:
    """Go on from ``before``. Each chunk is its data, its ids and its first row."""
    op = part.reduction.op
    state = before and Unfinished(_copy(op, before.table), tuple([_copy(op, x) for x in before.carry]))
    for x, ids, first_row in chunks:
        state = _reduce_rows(part, x, _ids_in_part(part, ids, first_row), state, max(part.rows, 1))
    return _reduce_rows(part, x[(slice(None),) * part.axis + (slice(0),)], [], state) if is_last else state


def _ids_in_part(part: Part, ids: Any, first_row: int) -> Any:
    """Check a chunk's ids, and count them from the part's first. Those of other parts become padding."""
    op, low, high = part.reduction.op, part.low, part.high
    Call(op, "segment_ids", ids).run(lambda call: checked_size(call, ids_vector(call, ids), part.size, first_row))
    if high - low == part.size:
        return ids
    ids = convert(op, "segment_ids", ids, np.dtype(np.int64), None)
    return (ids - (low - 1)) * ((low <= ids) & (ids < high)) - 1


def _merge(part: Part, table: Any, *others: Any) -> Any:
    table = _copy(part.reduction.op, table)
    for x in others:
        table = _reduce_rows(part, x, np.arange(part.high - part.low), Unfinished(table))
    return table


def _reduce_rows(part: Part, x: Any, ids: Any, before: Optional[Unfinished], rows_to_come: int = 0) -> Any:
    call = Call(part.reduction.op, "data", x)
    return call.run(reduce, part.reduction, x, ids, part.high - part.low, part.axis, before, rows_to_come)


def _copy(op: str, x: Any) -> Any:
    """Another task's result must not change, as Dask may use it again."""
    return Call(op, "data", x).run(lambda call: call.result(call.memory.copy(call.array("data", x), x.dtype)))
