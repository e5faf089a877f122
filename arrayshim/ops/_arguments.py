"""Checks of the small arguments that several ops take: axes, counts, dtypes and lengths."""

import operator
from typing import Any

import numpy as np

from .._backends.interface import Backend
from .._base.dtypes import is_numeric, native_dtype
from .._base.errors import LengthsError
from .._base.sizes import check_broadcast_size
from .._core.call import Call, on_host
from .._interop.host_data import cast_python_integers

AxisError = getattr(np, "exceptions", np).AxisError
_MOST_ROWS = 2**62


def checked_integer(op: str, name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{op}: {name} must be an integer, not {value!r}.") from None


def checked_count(op: str, name: str, value: Any) -> int:
    count = checked_integer(op, name, value)
    if count < 0:
        raise ValueError(f"{op}: {name} must be 0 or more, not {count}.")
    return count


def checked_axis(op: str, value: Any, ndim: int) -> int:
    axis = checked_integer(op, "axis", value)
    if not -ndim <= axis < ndim:
        raise _axis_error(f"{op}: axis {axis} is out of bounds for an array of dimension {ndim}.")
    return axis % ndim


def _axis_error(message: str) -> Exception:
    error = AxisError(message)
    # Dask's way of pickling errors (tblib) drops slots, and NumPy's error cannot be printed without them.
    vars(error).update({name: getattr(error, name) for name in getattr(AxisError, "__slots__", ())})
    return error


def checked_dtype(op: str, value: Any) -> np.dtype:
    try:
        dtype = np.dtype(value)
    except TypeError:
        dtype = None
    if dtype is None or not is_numeric(dtype):
        raise TypeError(f"{op}: dtype {value!r} is not supported. Use bool, integers, floats or complex numbers.")
    return native_dtype(dtype)


def check_has_rows(op: str, name: str, x: Any) -> None:
    if x.ndim == 0:
        raise ValueError(f"{op}: {name} is a scalar, and has no rows. Pass an array of one or more dimensions.")


def integer_array(call: Call, name: str, data: Any) -> Any:
    """Host or device integers, with their values unchecked."""
    array = call.auxiliary(name, data)
    check_broadcast_size(call.op, name, array)
    if array.dtype.kind == "O":
        return cast_python_integers(array, np.dtype(np.int64), saturate=True)
    if array.size == 0:
        return np.zeros(array.shape, np.int64)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{call.op}: {name} must be integers, not {array.dtype}. Cast to int32 or int64.")
    return array


def lengths_array(call: Call, data: Any) -> Any:
    """A host or device vector of integers, with their values unchecked."""
    lengths = integer_array(call, "lengths", data)
    if lengths.ndim != 1:
        raise ValueError(
            f"{call.op}: lengths has shape {lengths.shape}. Pass one dimension, with a length per segment."
        )
    return lengths


def checked_lengths(op: str, backend: Backend[Any], lengths: Any) -> np.ndarray:
    """The result of ``lengths_array`` as int64 on the host, where it can be added up without overflow."""
    given = on_host(backend, lengths)
    lengths = given.astype(np.int64)  # a copy, which no other thread can change after the checks
    # As unsigned a negative number is huge, so one pass clears the usual case. argmax starts faster than max.
    unsigned = lengths.view(np.uint64)
    if lengths.size and unsigned.item(unsigned.argmax()) * lengths.size >= _MOST_ROWS:
        if given.min() < 0:
            position = int(np.argmax(given < 0))
            raise LengthsError(f"{op}: lengths[{position}] is {given[position]}, but lengths must be 0 or more.")
        if given.sum(dtype=np.float64) >= _MOST_ROWS:
            raise LengthsError(f"{op}: lengths add up to more rows than any array has. Look for an overflow in them.")
    return lengths
