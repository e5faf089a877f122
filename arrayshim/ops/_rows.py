"""Arrays as the matrices of real rows that the primitives for segments take."""

from typing import Any

import numpy as np

from .._backends.interface import Backend
from .._base.dtypes import real_dtype
from .._base.geometry import product
from .._base.sizes import check_broadcast_size
from .._core.call import Call
from ._arguments import check_has_rows

_WIDENED = {"b": np.dtype(np.int64), "i": np.dtype(np.int64), "u": np.dtype(np.uint64)}
_FLOAT64 = np.dtype(np.float64)


def dtype_of_sums(dtype: np.dtype, mean: bool) -> np.dtype:
    """Return the dtype of the sums or the means of such rows, which is NumPy's on a 64-bit Linux."""
    return dtype if dtype.kind in "fc" else _FLOAT64 if mean else _WIDENED[dtype.kind]


def checked_rows(call: Call, name: str, data: Any, kinds: str) -> Any:
    array = call.array(name, data)
    if array.dtype.kind not in kinds:
        way_out = "Complex numbers have no order: use real ones." if array.dtype.kind == "c" else "Cast it to float."
        raise TypeError(f"{call.op}: {name} has dtype {array.dtype}. {way_out}")
    check_has_rows(call.op, name, array)
    check_broadcast_size(call.op, name, array)
    return array


def as_matrix(backend: Backend[Any], x: Any) -> Any:
    """A complex number takes two columns."""
    if x.ndim == 2 and x.dtype.kind != "c":
        return x
    if x.strides[0] == 0 and x.shape[0] > 1:  # one row, repeated
        row = as_matrix(backend, x[:1])
        return backend.broadcast(row, (x.shape[0], row.shape[1]))
    shape = x.shape[0], product(x.shape[1:])
    if x.dtype.kind == "c":
        return backend.reshape(backend.copy(x, x.dtype), shape).view(real_dtype(x.dtype))
    return backend.reshape(x, shape)
