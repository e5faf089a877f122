"""Launches a kernel that old code calls with no configuration, on one block of one thread."""

from typing import Any

from ...engine.edits import Edits, Function
from ...old_code.api import Change, is_old

UNCONFIGURED = Change("numba-names", "a kernel's launch with no configuration", "kernel[1, 1](...)")


def allow_unconfigured(edits: Edits, dispatcher: Any) -> None:
    if hasattr(dispatcher, "CUDADispatcher"):
        edits.wrap(dispatcher.CUDADispatcher, "__call__", _call)


def _call(today: Function, kernel: Any, *args: Any, **kwargs: Any) -> Any:
    is_kernel = not kernel.targetoptions.get("device")
    if is_kernel and (is_old() or is_old(kernel.py_func.__globals__)) and UNCONFIGURED.applies():
        return kernel[1, 1](*args, **kwargs)
    return today(kernel, *args, **kwargs)
