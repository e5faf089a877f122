"""Compiles an old kernel in another dialect of C++, if it fails in the one that it was given.

Kernels of every class are compiled by one function, at their first launch. So the classes stay as they are.
"""

import re
import sys
from contextlib import suppress
from types import FrameType
from typing import Any, Callable, Optional, Sequence

from ...engine.edits import Edits
from ...old_code import periods
from ...old_code.api import Change

_DIALECT = Change("cupy-options", "a CuPy kernel in an old dialect of C++", "--std=c++17")
_DIALECTS = (
    ("--std=c++17", "-Dregister="),  # which CuPy 14's headers need. It dropped that keyword, which was only a hint
    ("--std=c++14",),  # for what else C++17 dropped, such as throw(...)
)
_STANDARD = re.compile(r"--?std[= ]")


def try_others(edits: Edits, compiler: Any) -> Optional[str]:
    """Wrap CuPy's compiler. If no dialect will do, the error is the first one."""
    if not hasattr(compiler, "_compile_module_with_cache"):
        return "this CuPy takes the old dialects"

    def compile_module(
        todays: Callable[..., Any], source: str, options: Sequence[str] = (), *args: Any, **kwargs: Any
    ) -> Any:
        try:
            return todays(source, options, *args, **kwargs)
        except compiler.CompileException:
            others = tuple(option for option in options if not _STANDARD.match(option))
            for dialect in _DIALECTS if _is_for_old_code() else ():
                with suppress(compiler.CompileException):
                    module = todays(source, others + dialect, *args, **kwargs)
                    _DIALECT.applies()
                    return module
            raise

    edits.wrap(compiler, "_compile_module_with_cache", compile_module)
    return None


def _is_for_old_code() -> bool:
    """Old code may have made the kernel that newer code launches, or the reverse, so any caller counts."""
    frame: Optional[FrameType] = sys._getframe()
    while frame is not None and periods.code_of(frame.f_globals).period == periods.TODAY:
        frame = frame.f_back
    return frame is not None
