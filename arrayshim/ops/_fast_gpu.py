"""The commonest calls on a GPU library's own contiguous arrays, where the general plans take longer than the kernels.

At any doubt one declines, having changed nothing, and the op goes on as usual.
"""

from typing import Any, Callable, Optional, Sequence

import numpy as np

from .._backends.gpu import GpuBackend
from .._backends.gpu.view import View
from .._backends.interface import BadIndex
from .._base.geometry import Shape, product
from .._base.reducers import ADD, Reducer
from .._base.sizes import MOST_ELEMENTS
from .._core.call import gpu_for
from .._interop.kinds import own_gpu_kind
from ._fast_paths import INDEX_DTYPES, plain_array
from ._index_arrays import IndexArray, bad_index
from ._pieces import SPARE_BYTES

_BYTES_PER_ID = 8


def try_gpu_scatter(op: str, reducer: Reducer, table: Any, indices: Any, values: Any, deterministic: bool) -> bool:
    """Whether it has been done, for one array of indices and a row of values for each."""
    return bool(_with_plain_views(_scatter, (table, indices, values), op, reducer, deterministic))


def try_gpu_take(a: Any, indices: Any, axis: Any) -> Any:
    return _with_plain_views(_take, (a, indices), axis)


def try_gpu_norm(x: Any, axis: Any) -> Any:
    """The Euclidean norm of real floats, whole or along one axis."""
    return _with_plain_views(_norm, (x,), axis)


def try_gpu_sum(X: Any, lengths: Any, mean: bool) -> Any:
    """For a matrix of real floats, and lengths on the host."""
    return _with_plain_views(_sum, (X,), lengths, mean)


def try_gpu_max(X: Any, lengths: Any) -> Any:
    return _with_plain_views(_max, (X,), lengths)


def _with_plain_views(body: Callable[..., Any], arrays: Sequence[Any], *options: Any) -> Any:
    kind = own_gpu_kind(arrays[0])
    if kind is None or any(type(x) is not type(arrays[0]) for x in arrays[1:]):
        return None
    gpu = gpu_for(kind, arrays[0])

    def view_and_run() -> Any:
        views = kind.plain_views(gpu, arrays)
        return views and body(gpu, *views, *options)

    return gpu.run(view_and_run)


def _scatter(
    gpu: GpuBackend, table: View, index: View, values: View, op: str, reducer: Reducer, is_ordered: bool
) -> bool:
    dtype, end = table.dtype, table.address + table.size * table.dtype.itemsize
    index_bytes, value_bytes = index.size * index.dtype.itemsize, values.size * dtype.itemsize
    if (
        values.shape != index.shape + table.shape[1:]
        or values.dtype != dtype
        or index.dtype.kind not in "iu"
        or (dtype.kind == "c" and reducer != ADD)
        or table.address - index_bytes < index.address < end
        or table.address - value_bytes < values.address < end
        # As no input is copied, the sort may have all that the bound on scratch memory allows.
        or index.size * (_BYTES_PER_ID + gpu.ordering_scratch()) > 2 * (index_bytes + value_bytes) + SPARE_BYTES
    ):
        return False
    bad = gpu.check_and_scatter(reducer, table, index, values, is_ordered)
    if bad is not None:
        raise bad_index(op, gpu, IndexArray(index, 0, table.shape[0]), bad.position)
    return True


def _take(gpu: GpuBackend, a: View, index: View, axis: Any) -> Any:
    shape, axis = ((a.size,), 0) if axis is None else (a.shape, axis)
    if type(axis) is not int or not 0 <= axis < len(shape) or index.dtype.kind not in "iu":
        return None
    if index.size * a.size > MOST_ELEMENTS * shape[axis]:
        return None
    taken = gpu.check_and_take(_around(a, shape, axis), index, shape[:axis] + index.shape + shape[axis + 1 :])
    if isinstance(taken, BadIndex):
        raise bad_index("take", gpu, IndexArray(index, axis, shape[axis]), taken.position)
    return gpu.unwrap(taken)


def _norm(gpu: GpuBackend, x: View, axis: Any) -> Any:
    shape, axis = ((x.size,), 0) if axis is None else (x.shape, axis)
    if x.dtype.kind != "f" or type(axis) is not int or not -len(shape) <= axis < len(shape):
        return None
    axis %= len(shape)
    return gpu.unwrap(gpu.norms(_around(x, shape, axis), 2.0, x.dtype, shape[:axis] + shape[axis + 1 :]))


def _sum(gpu: GpuBackend, x: View, given: Any, mean: bool) -> Any:
    lengths = _plain_lengths(x, given)
    return None if lengths is None else gpu.unwrap(gpu.sum_segments(x, lengths, mean, x.dtype))


def _max(gpu: GpuBackend, x: View, given: Any) -> Any:
    lengths = _plain_lengths(x, given)
    return None if lengths is None else tuple(map(gpu.unwrap, gpu.max_segments(x, lengths)))


def _plain_lengths(x: View, given: Any) -> Optional[np.ndarray]:
    """As a new int64 vector, if they fit the rows."""
    lengths, rows = plain_array(given, MOST_ELEMENTS * x.shape[0] // x.size), x.shape[0]
    if lengths is None or lengths.ndim != 1 or lengths.dtype not in INDEX_DTYPES or x.ndim != 2 or x.dtype.kind != "f":
        return None
    if not lengths.size or max(lengths.size, rows) >= 2**31:
        return None
    lengths = lengths.astype(np.int64)
    unsigned = lengths.view(np.uint64)  # in which a negative one is huge
    return lengths if unsigned.item(unsigned.argmax()) <= rows == np.add.reduce(lengths) else None


def _around(x: View, shape: Shape, axis: int) -> View:
    """As three axes, with this one in the middle."""
    outer = product(shape[:axis]) if axis else 1
    return x.with_shape((outer, shape[axis], x.size // (outer * shape[axis])))
