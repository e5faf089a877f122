"""The processor's floating-point mode: how it rounds, and whether it flushes subnormal numbers to zero.

Each thread has its own. ``torch.set_flush_denormal`` changes it, and so may the import of a library that was built
with ``-ffast-math``. An op computes in its caller's mode, but whatever outlives the call is made in the default one.
"""

import functools
import sys
from contextlib import contextmanager
from typing import Any, Iterator

_WINDOWS_FIELDS = 0x03000300  # of _controlfp: subnormal numbers, and rounding. Both are 0 by default
_ENVIRONMENT_WORDS = 64  # more than any system's fenv_t takes


def current_mode() -> Any:
    """Return this thread's mode, in a form that only ``set_mode`` reads."""
    library, environment_type, _ = _c_library()
    if sys.platform == "win32":
        return library._controlfp(0, 0)
    mode = environment_type()
    library.fegetenv(mode)
    return mode


def set_mode(mode: Any) -> None:
    """Give this thread a mode from ``current_mode``."""
    library = _c_library()[0]
    if sys.platform == "win32":
        library._controlfp(mode, _WINDOWS_FIELDS)
    else:
        library.fesetenv(mode)


@contextmanager
def default_mode() -> Iterator[None]:
    """Round to nearest and keep subnormal numbers within the block, as making a constant or a kernel needs."""
    if _is_default():
        yield
        return
    before = current_mode()
    try:
        set_mode(_c_library()[2])
        yield
    finally:
        set_mode(before)


def _is_default() -> bool:
    tiny, step = sys.float_info.min, sys.float_info.epsilon
    return tiny / 2 * 2 == tiny and 1 + step / 8 == 1 == 1 - step / 8


@functools.lru_cache(maxsize=None)
def _c_library() -> Any:
    """Return the library, the type of its ``fenv_t``, and its default mode."""
    import ctypes  # not at the top, as the doctor must run on a Python that lacks it

    # A PyDLL keeps the interpreter's lock, which these calls are too short to be worth giving up.
    if sys.platform == "win32":
        return ctypes.PyDLL("ucrtbase"), None, 0
    library = ctypes.PyDLL(None)
    if not hasattr(library, "fegetenv"):  # a program that embeds Python may have loaded it privately
        library = ctypes.PyDLL("libm.so.6")
    # FE_DFL_ENV is the address of a variable on macOS and the BSDs, and -1 in glibc and musl.
    default = getattr(library, "_FE_DFL_ENV", None) or getattr(library, "__fe_dfl_env", None) or ctypes.c_void_p(-1)
    return library, ctypes.c_uint64 * _ENVIRONMENT_WORDS, default
