"""Makes another library's kind of array, on the device of one of its own."""

import functools
import sys
from typing import Any, Optional

import numpy as np

from .._backends.numpy.arrays import is_writable
from .._base.dtypes import is_gpu_dtype, is_numeric, native_dtype, real_dtype
from .._base.float_errors import without_float_errors
from .._base.geometry import blocks, is_aligned
from .._base.interruptions import ignoring
from .._base.sizes import check_broadcast_size
from .._interop import torch
from .._interop.kind import GpuKind
from .._interop.kinds import FOREIGN_GPU, HOST, kind_of
from .call import Call
from .convert import convert

_DTYPE_NAMES = [np.dtype(char).name for char in "?bBhHiIqQefdFD"]
_CHECKED_AT_ONCE = 1 << 16  # elements


def convert_like(op: str, name: str, data: Any, dtype: Optional[np.dtype], like: Any) -> Any:
    if torch.is_tensor(like):
        return _to_tensor(op, name, data, dtype, like)
    kind = kind_of(op, "like", like)
    if isinstance(kind, GpuKind):
        return _to_place_of(op, name, data, dtype, like)
    if kind is HOST and HOST.recognises(like):
        return convert(op, name, data, dtype, "numpy")
    if not hasattr(like, "__array_namespace__"):
        raise TypeError(
            f"{op}: like is a {type(like).__name__}, whose library cannot be asked to make an array. Pass an array of "
            "NumPy, CuPy, Numba, PyTorch or a library with __array_namespace__; or leave like out, and convert the "
            "result with that library."
        )
    array = _to_place_of(op, name, data, dtype, like)
    device, namespace = getattr(like, "device", None), like.__array_namespace__()
    if type(data) is type(like) and getattr(data, "device", None) == device and _keeps_dtype(op, name, data, dtype):
        return data
    if kind is FOREIGN_GPU and hasattr(array, "__dlpack__") and _is_exportable(array):
        result = namespace.from_dlpack(array)
    else:
        array = convert(op, name, array, None, "numpy")
        check_broadcast_size(op, name, array)
        array = array.astype(native_dtype(array.dtype), copy=False)
        make = namespace.asarray if device is None else functools.partial(namespace.asarray, device=device)
        result = without_float_errors(make, array)  # JAX narrows with NumPy's cast, which would warn of an overflow
    narrowed = _dtype_in_numpy(namespace, result)
    if narrowed is not None and array.size and not np.can_cast(array.dtype, narrowed):
        without_float_errors(_check_values_fit, op, name, convert(op, name, array, None, "numpy"), narrowed)
    return result


def _dtype_in_numpy(namespace: Any, x: Any) -> Optional[np.dtype]:
    """Return the dtype of another library's array, or None if NumPy has none like it."""
    dtype = getattr(x, "dtype", None)
    if dtype is None or isinstance(dtype, np.dtype):
        return dtype if dtype is not None and is_numeric(dtype) else None
    # The array API's dtypes promise no more than to be comparable.
    names = [name for name in _DTYPE_NAMES if hasattr(namespace, name) and dtype == getattr(namespace, name)]
    return np.dtype(names[0]) if names else None


def _check_values_fit(op: str, name: str, array: np.ndarray, dtype: np.dtype) -> None:
    """Raise ValueError if a cast to ``dtype`` wraps an integer, or makes inf of a finite number."""
    for block in blocks(array.shape, _CHECKED_AT_ONCE):
        values = array[(*block, Ellipsis)]
        for part in (values.real, values.imag) if values.dtype.kind == "c" else (values,):
            cast = part.astype(real_dtype(dtype))
            is_lost = np.isinf(cast) & np.isfinite(part) if dtype.kind in "fc" else cast != part
            if is_lost.any():
                raise ValueError(
                    f"{op}: {name} holds {part[is_lost][0]!s}, which does not fit {dtype}, the dtype that like's "
                    f"library makes of {array.dtype}. Switch on its 64-bit dtypes, in JAX with "
                    "jax.config.update('jax_enable_x64', True); or leave like out, and keep NumPy's array."
                )


def _to_place_of(op: str, name: str, data: Any, dtype: Optional[np.dtype], like: Any) -> Any:
    """One of our own arrays, where ``like`` is."""
    gpu = Call(op, "like", like).gpu
    return convert(op, name, data, dtype, "numpy" if gpu is None else gpu.name, gpu)


def _to_tensor(op: str, name: str, data: Any, dtype: Optional[np.dtype], like: Any) -> Any:
    if torch.is_tensor(data) and data.device == like.device and _keeps_dtype(op, name, data, dtype):
        return data
    library = sys.modules["torch"]
    if like.is_cuda:
        array = _to_place_of(op, name, data, dtype, like)
        call = Call(op, name, array)
        return library.as_tensor(call.run(_for_cuda_tensor, name, array, like), device=like.device)
    array = convert(op, name, data, dtype, "numpy")
    if not is_gpu_dtype(native_dtype(array.dtype)):
        raise TypeError(f"{op}: {name} has dtype {array.dtype}, which PyTorch lacks. Pass dtype='float64'.")
    check_broadcast_size(op, name, array)
    # A tensor cannot be read-only, and PyTorch tells C's long from long long.
    is_fit = is_writable(array) and array.dtype.isnative and _is_exportable(array) and is_aligned(array)
    array = array if is_fit else array.astype(native_dtype(array.dtype), order="C")
    return library.from_numpy(array.view(np.dtype(array.dtype.name))).to(like.device)


def _for_cuda_tensor(call: Call, name: str, array: Any, like: Any) -> Any:
    gpu, view = call.gpu, call.view(name, array)
    assert gpu is not None
    check_broadcast_size(call.op, name, view)
    gpu.order_with(gpu.stream_at(torch.current_stream(like)))
    is_fit = _is_exportable(view) and is_aligned(view) and not gpu.is_read_only(view)
    return array if is_fit else call.result(gpu.copy(view, view.dtype))


def _is_exportable(x: Any) -> bool:
    """Other libraries count strides in elements, and few take negative ones."""
    return all(stride >= 0 and stride % x.dtype.itemsize == 0 for stride in x.strides)


def _keeps_dtype(op: str, name: str, data: Any, dtype: Optional[np.dtype]) -> bool:
    if dtype is None:
        return True
    with ignoring(TypeError):  # a custom one
        return convert(op, name, data, None, None).dtype == dtype
    return False
