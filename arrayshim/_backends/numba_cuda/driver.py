"""Launches and copies, straight through the CUDA driver. Numba's own take several times as long, and its uploads wait.

Streams are handles here. A failure is Numba's ``CudaAPIError``.
"""

import ctypes
import struct
import threading
from ctypes import c_size_t, c_uint, c_void_p
from typing import Any, Dict, Optional, Sequence, Tuple

import numpy as np
from numba import config, cuda

from ..gpu.device import LEGACY_STREAM, PER_THREAD_STREAM
from ..gpu.library import cuda_library, current_context_handle, driver_function
from .pool import Pool


class Launcher:
    """For a compiled kernel whose parameters have these codes of ``struct``, 8 bytes each. It keeps that alive."""

    def __init__(self, dispatcher: Any, layout: str) -> None:
        [self._kernel] = dispatcher.overloads.values()
        function, count = self._kernel.library.get_cufunc(), len(layout)
        self._module, self._handle, self._count = function.module, _number_in(function.handle), count
        self._launch = driver_function("cuLaunchKernel", c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p)
        self._pointers_and_values, self._new_buffer = struct.Struct("Q" * count + layout), ctypes.c_int64 * (2 * count)

    def is_loaded(self) -> bool:
        """A reset of the context unloads the module, to which Numba's function has a weak proxy."""
        try:
            return self._module.handle is not None
        except ReferenceError:
            return False

    def run(self, blocks: int, block: int, stream: int, numbers: Sequence[Any]) -> None:
        buffer, count = self._new_buffer(), self._count
        values = ctypes.addressof(buffer) + 8 * count
        self._pointers_and_values.pack_into(buffer, 0, *range(values, values + 8 * count, 8), *numbers)
        check(self._launch(self._handle, blocks, 1, 1, block, 1, 1, 0, stream, buffer, None), "cuLaunchKernel")


class Context:
    """What belongs to one of Numba's contexts, and so to one GPU until ``cuda.close``."""

    def __init__(self, numbas: Any) -> None:
        self.numbas, self.device_id = numbas, int(numbas.device.id)
        self.pool = Pool(numbas)
        self.launchers: Dict[Tuple[str, Optional[np.dtype]], Launcher] = {}


_contexts: Dict[Optional[int], Context] = {}  # by handle


def current_context() -> Context:
    context = _contexts.get(current_context_handle())
    if context is None or context.numbas.device.primary_context is not context.numbas:
        # Asking gives a new thread a context for good. With none, it could not free the call's arrays afterwards.
        numbas, handle = cuda.current_context(), current_context_handle()
        context = _contexts.get(handle)
        if context is None or context.numbas is not numbas:
            context = _contexts[handle] = Context(numbas)
    return context


def let_main_thread_close() -> None:
    """Numba takes the thread that imported it for the main one, and ``cuda.close`` frees nothing in any other.

    Call this from the short-lived thread that loads the backend.
    """
    runtime = getattr(cuda.cudadrv.devices, "_runtime", None)
    if runtime is not None and getattr(runtime, "_mainthread", None) is threading.current_thread():
        runtime._mainthread = threading.main_thread()


def stream_handle(stream: Any) -> int:
    """It is never 0."""
    handle = _number_in(stream.handle) if stream else 0
    return handle or (PER_THREAD_STREAM if config.CUDA_PER_THREAD_DEFAULT_STREAM else LEGACY_STREAM)


def send(address: int, x: np.ndarray, stream: int) -> None:
    """From memory that is not pinned, so the driver has taken its own copy by the time that this returns."""
    check(_copier("cuMemcpyHtoDAsync_v2")(address, x.ctypes.data, x.nbytes, stream), "cuMemcpyHtoDAsync")


def receive(x: np.ndarray, address: int, stream: int) -> None:
    """It waits, as CUDA 12 no longer promises that a copy to memory that is not pinned does."""
    check(_copier("cuMemcpyDtoHAsync_v2")(x.ctypes.data, address, x.nbytes, stream), "cuMemcpyDtoHAsync")
    check(driver_function("cuStreamSynchronize", c_void_p)(stream), "cuStreamSynchronize")


def _number_in(handle: Any) -> int:
    """For either of Numba's bindings to the driver."""
    return int(getattr(handle, "value", handle) or 0)


def _copier(name: str) -> Any:
    return driver_function(name, c_void_p, c_void_p, c_size_t, c_void_p)


def check(status: int, function: str) -> None:
    if status:
        name = ctypes.c_char_p()
        cuda_library().cuGetErrorName(status, ctypes.byref(name))
        raise cuda.cudadrv.driver.CudaAPIError(status, f"Call to {function} results in {(name.value or b'').decode()}")
