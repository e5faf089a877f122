"""``jit`` and ``njit`` with the keywords that chose a target."""

from typing import Any, Dict, Tuple

import numba

from ...engine.edits import Function
from ...old_code.api import Change, like
from ...old_code.library import numbers

TARGET = Change("numba-keywords", "numba.jit(target=)", "numba.jit or numba.cuda.jit")
BACKEND = Change("numba-keywords", "numba.jit(target_backend=)", "numba.jit")

_HAS_BACKENDS = (0, 54) <= numbers(numba.__version__) <= (0, 59)
_ONLY_FOR_THE_CPU = ("nopython", "forceobj", "nogil", "looplift", "parallel", "error_model", "boundscheck", "locals")


@like(numba.jit)
def jit(*args: Any, **options: Any) -> Any:
    return _for_target(numba.jit, args, options)


@like(numba.njit)
def njit(*args: Any, **options: Any) -> Any:
    return _for_target(numba.njit, args, options)


def autojit(*args: Any, **options: Any) -> Any:
    """Compile a function when it is called, as ``jit`` does."""
    return _for_target(numba.jit, args, options)


def _for_target(decorator: Function, args: Tuple[Any, ...], options: Dict[str, Any]) -> Any:
    if "target_backend" in options and not _HAS_BACKENDS and BACKEND.applies():
        del options["target_backend"]  # it was only a label: even with "cuda", the function ran on the CPU
    if options.get("target") in ("cpu", "cuda", "gpu") and TARGET.applies() and options.pop("target") != "cpu":
        from numba import cuda

        return cuda.jit(*args, **{name: value for name, value in options.items() if name not in _ONLY_FOR_THE_CPU})
    return decorator(*args, **options)
