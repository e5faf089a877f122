"""``cupy.ndarray``. Work on it goes to CuPy's current stream."""

import sys
from operator import attrgetter
from typing import Any, List, Optional, Sequence

import numpy as np

from .._backends.gpu import GpuBackend
from .._backends.gpu.device import LEGACY_STREAM
from .._backends.gpu.view import View
from .._backends.interface import Pack
from .._base.dtypes import is_gpu_dtype
from .kind import GpuKind, is_instance


class CupyKind(GpuKind):
    name = backend = "cupy"

    def recognises(self, x: Any) -> bool:
        return is_instance(x, "cupy", "ndarray")

    def device_of(self, x: Any) -> int:
        return x.data.device_id

    def stream_of(self, x: Any) -> None:
        return None

    def stream_handle_of(self, x: Any) -> int:
        return sys.modules["cupy"].cuda.get_current_stream().ptr or LEGACY_STREAM

    def plain_views(self, gpu: GpuBackend, arrays: Sequence[Any]) -> Optional[List[View]]:
        views = []
        for x in arrays:
            if not (x._c_contiguous and x.size and x.ndim and is_gpu_dtype(x.dtype)):
                return None
            data = x.data
            if data.device_id != gpu.device_id or hasattr(data.mem, "borrowed"):
                return None
            views.append(View(x, data.ptr, x.shape, x.dtype, x.strides, x.size))
        return views

    def split(self, gpu: GpuBackend, x: View, starts: Sequence[int], stops: Sequence[int]) -> List[Any]:
        if not self.recognises(x.owner) or gpu.unwrap(x) is not x.owner:
            return super().split(gpu, x, starts, stops)
        return [x.owner[start:stop] for start, stop in zip(starts, stops)]

    def pack(self, gpu: GpuBackend, arrays: Sequence[Any]) -> Optional[Pack]:
        import cupy

        from .._backends.cupy import BorrowedMemory

        if set(map(type, arrays)) != {cupy.ndarray}:
            return None
        dtype, pointers = arrays[0].dtype, list(map(attrgetter("data"), arrays))
        addresses = np.fromiter(map(attrgetter("ptr"), pointers), np.int64, len(arrays))
        if (
            list(map(attrgetter("dtype"), arrays)).count(dtype) < len(arrays)
            or not (is_gpu_dtype(dtype) and all(map(attrgetter("_c_contiguous"), arrays)))
            or set(map(attrgetter("device_id"), pointers)) != {gpu.device_id}
            or BorrowedMemory in map(type, map(attrgetter("mem"), pointers))
            or np.count_nonzero(addresses & (dtype.itemsize - 1))
        ):
            return None
        return Pack(arrays, addresses, np.fromiter(map(attrgetter("size"), arrays), np.int64, len(arrays)), dtype)
