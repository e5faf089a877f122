"""The life of a GPU's context from one reset to the next, and the memory that is waiting to be released in it."""

import collections
import ctypes
import functools
import mmap
import threading
from ctypes import c_int, c_size_t, c_uint, c_void_p
from typing import Any, Callable, Deque, Dict, List, Tuple, TypeVar

from .library import INVALID_VALUE, current_context_handle, despite_captures, driver_function

Result = TypeVar("Result")

_POINTER_CONTEXT = 1  # CU_POINTER_ATTRIBUTE_CONTEXT


class Lifetime:
    """Make it with the context current. A reset ends it, and with it all memory, events and kernels of that GPU.

    The context then has the same handle, and new memory gets the old addresses. So a reset is told by a page of host
    memory that is registered with the context, whose address nothing else can get.
    """

    def __init__(self, resets: int) -> None:
        self.resets = resets  # how many came before
        self.waiting: Deque[Tuple[Callable[[], bool], List[Any]]] = collections.deque()
        self._context = current_context_handle()
        self._page = mmap.mmap(-1, mmap.PAGESIZE)
        address = c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(self._page)))
        register = driver_function("cuMemHostRegister_v2", c_void_p, c_size_t, c_uint)
        despite_captures(register, address, mmap.PAGESIZE, 0)
        ask = driver_function("cuPointerGetAttribute", c_void_p, c_int, c_void_p)
        ask_about_page = functools.partial(ask, ctypes.byref(c_void_p()), _POINTER_CONTEXT, address)
        # It gives 0 while the context lives. A few embedded GPUs cannot register memory, and there it always does.
        self.status: Callable[[], int] = int if ask_about_page() else ask_about_page

    def bind(self) -> None:
        """Give this thread the context if it has none, as CUDA's runtime does only at its first piece of work."""
        if current_context_handle() is None:
            driver_function("cuCtxSetCurrent", c_void_p)(self._context)

    def keep_until(self, is_unused: Callable[[], bool], owners: List[Any]) -> None:
        """Keep the owners of some memory alive until ``is_unused`` returns True, which it is asked for at later calls.

        After a reset they are kept for good, as they would free addresses that belong to others by then.
        """
        self.waiting.appendleft((is_unused, owners))

    def release_unused(self) -> None:
        """Drop what is no longer in use. To be quick it stops at the first that is, which goes to the back."""
        while True:
            try:
                is_unused, owners = self.waiting.popleft()
            except IndexError:  # to ask first would race with other threads
                return
            may_go = False
            try:
                may_go = is_unused()
            finally:
                if not may_go:
                    self.waiting.append((is_unused, owners))
            if not may_go:
                return
            self.within(owners.clear)  # Numba loses the memory that it is told to free in a thread with no context

    def within(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function with the context current, and without harm to any capture, whatever this thread is doing."""
        failure = driver_function("cuCtxPushCurrent_v2", c_void_p)(self._context)
        try:
            return despite_captures(function, *arguments)
        finally:
            if not failure:
                driver_function("cuCtxPopCurrent_v2", c_void_p)(ctypes.byref(c_void_p()))


_current: Dict[int, Lifetime] = {}  # by the GPU's number
_ended: List[Lifetime] = []
_lock = threading.RLock()


def current_lifetime(device_id: int, start_context: Callable[[], Any]) -> Lifetime:
    """Return the lifetime of the current GPU. ``start_context`` must leave this thread with a working context."""
    lifetime = _current.get(device_id)
    if lifetime is not None and not lifetime.status():
        return lifetime
    start_context()
    with _lock:
        lifetime = _current.get(device_id)
        if lifetime is None:
            _current[device_id] = Lifetime(0)
        elif lifetime.status() == INVALID_VALUE:  # any other error is a fault, which the call's own work will report
            _ended.append(lifetime)
            _current[device_id] = Lifetime(lifetime.resets + 1)
        return _current[device_id]
