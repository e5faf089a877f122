"""Scatter and ``take`` where the indices are a ``Groups``, and so need neither checking nor sorting."""

from typing import Any, Iterable

import numpy as np

from .._backends.interface import Backend, Grouping
from .._backends.numpy import NUMPY
from .._base.dtypes import native_dtype
from .._base.geometry import blocks, is_three_axes, product, shape_of, stored_bytes, unbroadcast
from .._base.reducers import ADD, Reducer
from .._core.call import Call
from .._core.records import Cells
from ._groups import Groups, ids_on_host
from ._index_arrays import IndexArray
from ._indexing import Selection
from ._pieces import SPARE_BYTES, job_for


def scatter_groups(backend: Backend[Any], reducer: Reducer, table: Any, grouping: Grouping[Any], values: Any) -> None:
    """``values`` broadcast to a row for each id. A cast that would take much more memory is done by columns."""
    shape, dtype = (grouping.ids.size, *table.shape[1:]), native_dtype(table.dtype)
    if not (product(shape) and table.size):
        return
    owner = NUMPY if isinstance(values, np.ndarray) else backend
    spare_bytes = 2 * stored_bytes(values) + SPARE_BYTES
    is_small = unbroadcast(values).size * dtype.itemsize <= spare_bytes
    values = owner.broadcast(values, shape)
    for columns in blocks(shape[1:], product(shape) if is_small else spare_bytes // (shape[0] * dtype.itemsize)):
        terms = unbroadcast(values[(slice(None), *columns)])
        if terms.dtype != dtype:
            terms = owner.copy(terms, dtype, reducer != ADD)
        terms = backend.upload(terms) if isinstance(terms, np.ndarray) else terms
        cells = table[(slice(None), *columns)]
        backend.fold_groups(reducer, cells, backend.broadcast(terms, (shape[0], *shape_of(columns))), grouping)


def take_groups(backend: Backend[Any], a: Any, grouping: Grouping[Any], first: int, stop: int) -> Any:
    """Along the axes from ``first`` to before ``stop``, as one."""
    before, after, count = a.shape[:first], a.shape[stop:], grouping.ids.size
    shape = (*before, count, *after)
    if not (a.size and count):
        return backend.zeros(shape, native_dtype(a.dtype))
    most = (product(shape) * a.dtype.itemsize + SPARE_BYTES) // a.dtype.itemsize
    if is_three_axes(a, first, stop) or a.size <= most:
        stack = backend.reshape(a, (product(before), grouping.size, product(after)))
        return backend.reshape(backend.take_groups(stack, grouping), shape)
    if not (before or after):
        return backend.take_groups(backend.reshape(a, (1, a.size, 1)), grouping)[0, :, 0]
    # No view merges the other axes, so a few of their positions are copied at a time.
    result = backend.empty(shape, native_dtype(a.dtype))
    for block in blocks(before + after, most // (2 * grouping.size)):
        key = (*block[:first], slice(None), *block[first:])
        backend.assign([result[key]], [take_groups(backend, a[key], grouping, first, stop)])
    return result


def cells_in_groups(call: Call, table: Any, groups: Groups, first: int, stop: int) -> Iterable[Cells]:
    """For debug mode: what is selected along those axes."""
    ids = ids_on_host(groups)
    index = IndexArray(ids[ids >= 0], first, groups.num_segments)
    job = job_for(call.op, call.memory, Selection.along(table, index, first, stop))
    return () if job is None else job.cells()
