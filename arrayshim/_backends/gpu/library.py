"""The CUDA driver's own library, which CuPy or Numba has loaded by now."""

import ctypes
import functools
import sys
from typing import Any, Callable, Optional, TypeVar

Result = TypeVar("Result")

INVALID_VALUE, NOT_READY, NOT_SUPPORTED = 1, 600, 801  # among the driver's results
_RELAXED = 2  # CU_STREAM_CAPTURE_MODE_RELAXED


@functools.lru_cache(maxsize=None)
def cuda_library() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


@functools.lru_cache(maxsize=None)
def driver_function(name: str, *parameters: Any) -> Callable[..., int]:
    """Return a function of the driver. If the driver is too old to have it, each call gives ``NOT_SUPPORTED``."""
    if not hasattr(cuda_library(), name):
        return lambda *arguments: NOT_SUPPORTED
    return ctypes.CFUNCTYPE(ctypes.c_int, *parameters)((name, cuda_library()))


def current_context_handle() -> Optional[int]:
    handle = ctypes.c_void_p()
    cuda_library().cuCtxGetCurrent(ctypes.byref(handle))
    return handle.value


def despite_captures(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function that allocates, frees or asks about an event, which would otherwise ruin a strict capture."""
    exchange, mode = driver_function("cuThreadExchangeStreamCaptureMode", ctypes.c_void_p), ctypes.c_int(_RELAXED)
    try:
        exchange(ctypes.byref(mode))
        return function(*arguments)
    finally:
        if mode.value != _RELAXED:
            exchange(ctypes.byref(mode))
