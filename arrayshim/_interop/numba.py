"""Numba's device arrays, and its simulator's. Work on one goes to that array's stream."""

import sys
from operator import attrgetter
from typing import Any, Optional, Sequence

import numpy as np

from .._backends.gpu import GpuBackend
from .._backends.gpu.device import LEGACY_STREAM
from .._backends.gpu.view import View, borrowed_behind
from .._backends.interface import Pack
from .._base.dtypes import is_gpu_dtype
from .._base.geometry import Shape, c_strides
from .kind import GpuKind


class NumbaKind(GpuKind):
    name = backend = "numba_cuda"

    def recognises(self, x: Any) -> bool:
        return is_numba_array(x)

    def device_of(self, x: Any) -> int:
        return 0 if sys.modules["numba"].config.ENABLE_CUDASIM else int(x.gpu_data.context.device.id)

    def stream_of(self, x: Any) -> Any:
        return x.stream

    def stream_handle_of(self, x: Any) -> int:
        return int(x.stream or 0) or LEGACY_STREAM  # which is ordered with per-thread default streams too

    def view(self, gpu: GpuBackend, x: Any) -> View:
        gpu.order_with(x.stream)
        return super().view(gpu, x)

    def pack(self, gpu: GpuBackend, arrays: Sequence[Any]) -> Optional[Pack]:
        if gpu.simulated or set(map(type, arrays)) != {type(arrays[0])} or not is_numba_array(arrays[0]):
            return None
        dtype, memories = arrays[0].dtype, list(map(attrgetter("gpu_data"), arrays))
        if (
            list(map(attrgetter("dtype"), arrays)).count(dtype) < len(arrays)
            or not is_gpu_dtype(dtype)
            or not all(_is_contiguous(dtype, *each) for each in set(map(attrgetter("shape", "strides"), arrays)))
            or set(map(attrgetter("context.device.id"), memories)) != {gpu.device_id}
            or any(map(borrowed_behind, arrays))
        ):
            return None
        addresses = np.fromiter(map(attrgetter("device_ctypes_pointer.value"), memories), np.int64, len(arrays))
        if (addresses % dtype.itemsize).any():
            return None
        for stream in set(map(attrgetter("stream"), arrays)):
            gpu.order_with(stream)
        return Pack(arrays, addresses, np.fromiter(map(attrgetter("size"), arrays), np.int64, len(arrays)), dtype)


def _is_contiguous(dtype: np.dtype, shape: Shape, strides: Shape) -> bool:
    """An empty array does not count, as it has no address."""
    return 0 not in shape and strides == c_strides(shape, dtype.itemsize)


def is_numba_array(x: Any) -> bool:
    return bool(getattr(type(x), "__cuda_ndarray__", False))


def wait_for_kernels() -> None:
    """For managed and mapped arrays, which are NumPy's too. A kernel on any stream of any GPU may be using one."""
    cuda = sys.modules["numba.cuda"]
    for gpu in cuda.gpus:
        if gpu.primary_context is not None:
            with gpu:
                cuda.synchronize()
