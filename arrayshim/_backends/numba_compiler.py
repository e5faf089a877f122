"""Runs Numba's compiler for either Numba backend, on a thread that no signal interrupts."""

import sys
from typing import Any, Callable, TypeVar

from numba.core import entrypoints
from numba.core.compiler_lock import global_compiler_lock

from .._base.float_mode import default_mode
from .._base.interruptions import uninterrupted
from .._base.muting import muted

Result = TypeVar("Result")


def run_compiler(compile_kernel: Callable[..., Result], *arguments: Any) -> Result:
    """Takes care that the other thread needs no lock which this one holds."""
    if global_compiler_lock.is_locked():  # by this thread, as when an op is called from an overload
        with muted(), default_mode():
            return compile_kernel(*arguments)
    if _is_importing():  # the first compilation imports Numba's extensions, and this may be the import of one
        with muted():
            entrypoints.init_all()
    return uninterrupted(compile_kernel, *arguments)


def _is_importing() -> bool:
    frame: Any = sys._getframe()
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
