"""Other libraries' GPU arrays, which are read through the CUDA array interface or DLPack."""

import ctypes
import functools
from typing import Any, Dict, Optional

import numpy as np

from .._backends.gpu import GpuBackend
from .._backends.gpu.device import LEGACY_STREAM
from .._backends.gpu.library import cuda_library
from .._backends.gpu.view import Borrowed, View
from .._base.interruptions import ignoring
from . import torch
from .dlpack import CUDA_DEVICES, HOST_DEVICES, Export
from .kind import Kind

_DEVICE_ORDINAL = 9  # CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


class ForeignGpuKind(Kind):
    goes_by_type = False

    def recognises(self, x: Any) -> bool:
        if hasattr(x, "__dlpack_device__"):
            return x.__dlpack_device__()[0] not in HOST_DEVICES
        return _interface_of(x.detach() if torch.requires_grad(x) else x) is not None

    def refusal(self, x: Any) -> Optional[str]:
        if not hasattr(x, "__dlpack_device__") or x.__dlpack_device__()[0] in CUDA_DEVICES:
            return None
        return (
            f"on DLPack device type {int(x.__dlpack_device__()[0])}, which is neither the host nor CUDA. "
            "Copy it to the host with its own library."
        )

    def device_of(self, x: Any) -> Optional[int]:
        """None if it has no memory to tell by. A GPU backend must have been loaded."""
        if hasattr(x, "__dlpack_device__"):
            return int(x.__dlpack_device__()[1])
        address = (x.detach() if torch.requires_grad(x) else x).__cuda_array_interface__["data"][0]
        device = ctypes.c_int()
        # Numba would assume the current GPU, and its two bindings to the driver differ, so this asks directly.
        failure = cuda_library().cuPointerGetAttribute(
            ctypes.byref(device), _DEVICE_ORDINAL, ctypes.c_uint64(address or 0)
        )
        return None if failure else device.value

    def view(self, op: str, name: str, gpu: GpuBackend, given: Any, widens_custom: bool) -> View:
        """With its device current, as PyTorch exports on no other. The call is ordered with the library's work."""
        x = torch.exportable(op, name, given, widens_custom)
        interface = _interface_of(x) or {}
        if interface.get("mask") is not None:
            raise TypeError(f"{op}: {name} has a mask, which would be ignored. Fill the masked elements first.")
        read_only = bool(interface and interface["data"][1]) or torch.requires_grad(given)
        is_readable = bool(interface) and np.dtype(interface["typestr"]).kind != "V"
        export = _order_with_library(op, name, x, gpu, interface)
        if export is None and not is_readable and hasattr(x, "__dlpack__"):
            export = Export(op, name, x, gpu.stream_handle)
        if export is None:
            owner, dtype = x, np.dtype(interface["typestr"])
        else:
            owner, interface, dtype = export, export.interface, export.dtype
            read_only = read_only or interface["data"][1]
        order = functools.partial(_order_with_library, op, name, x)
        borrowed = Borrowed(owner, read_only or torch.is_lazily_negated(given), order)
        return View.of(borrowed, interface["data"][0], interface["shape"], dtype, interface.get("strides"))


def _order_with_library(
    op: str, name: str, x: Any, gpu: GpuBackend, interface: Optional[Dict[str, Any]] = None
) -> Optional[Export]:
    """Order a call with a library's work on its array, both ways. Return the export, if that took one."""
    handle = torch.current_stream(x) if torch.is_tensor(x) else (interface or _interface_of(x) or {}).get("stream")
    if handle is not None:
        gpu.order_with(gpu.stream_at(int(handle) or LEGACY_STREAM))
        return None
    gpu.end_with_wait()
    if hasattr(x, "__dlpack__"):
        return Export(op, name, x, gpu.stream_handle)  # the library makes that stream wait
    gpu.synchronize_device()
    return None


def _interface_of(x: Any) -> Optional[Dict[str, Any]]:
    with ignoring(AttributeError, KeyError, RuntimeError, TypeError):  # each is some library's answer for some dtype
        return x.__cuda_array_interface__
    return None
