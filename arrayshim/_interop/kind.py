"""What a kind of array is asked for. A kind imports its library only once the program has, or has asked for it."""

import sys
from abc import ABC, abstractmethod
from typing import Any, List, Optional, Sequence

from .._backends.gpu import GpuBackend
from .._backends.gpu.view import View, borrowed_behind
from .._backends.interface import Pack
from .._base.dtypes import is_gpu_dtype


class Kind(ABC):
    goes_by_type = True  # False where one class may hold other kinds too, as torch.Tensor and xarray.DataArray do

    @abstractmethod
    def recognises(self, x: Any) -> bool: ...

    def refusal(self, x: Any) -> Optional[str]:
        """What it is, if the op cannot take it, and the way out."""
        return None


class GpuKind(Kind):
    """Device arrays that the ops take and return."""

    name: str  # in messages
    backend: str  # the one whose kernels serve it

    @abstractmethod
    def device_of(self, x: Any) -> int:
        """The number of the GPU that holds it."""

    @abstractmethod
    def stream_of(self, x: Any) -> Any:
        """The stream for work on it, as its backend takes it."""

    @abstractmethod
    def stream_handle_of(self, x: Any) -> int:
        """Return the handle of the stream that its library now uses for it. Its GPU must be current."""

    def order_other_backend(self, x: Any, gpu: GpuBackend) -> None:
        """Order a call of the other GPU backend, on a view of the array, with this library's work on it."""
        gpu.order_with(gpu.stream_at(self.stream_handle_of(x)))
        gpu.order_with_owner(x)

    def view(self, gpu: GpuBackend, x: Any) -> View:
        """The array as a working array, with this call ordered among the other work on it."""
        gpu.order_with_owner(x)
        return gpu.wrap(x)

    def plain_views(self, gpu: GpuBackend, arrays: Sequence[Any]) -> Optional[List[View]]:
        """Of arrays of one type, if all are on this GPU, contiguous, with elements and axes, and not borrowed."""
        views = []
        for x in arrays:
            if self.device_of(x) != gpu.device_id or borrowed_behind(x) is not None:
                return None
            view = self.view(gpu, x)
            if not (view.size and view.ndim and view.is_contiguous and is_gpu_dtype(view.dtype)):
                return None
            views.append(view)
        return views

    def split(self, gpu: GpuBackend, x: View, starts: Sequence[int], stops: Sequence[int]) -> List[Any]:
        """For each start and stop, an array that views those rows."""
        return [gpu.unwrap(x[start:stop]) for start, stop in zip(starts, stops)]

    def pack(self, gpu: GpuBackend, arrays: Sequence[Any]) -> Optional[Pack]:
        """Returns a Pack, or None if the arrays need checking one by one."""
        return None


def is_instance(x: Any, module: str, cls: str) -> bool:
    """Without importing the module."""
    return isinstance(x, getattr(sys.modules.get(module), cls, ()))
