"""``cuda.jit`` with its types given by keyword.

No file here may start with "cuda": numba-cuda's finder loops forever on a name that holds "numba.cuda".
"""

from typing import Any

from numba import cuda

from ...old_code.api import Change, like

TYPES = Change("numba-keywords", "numba.cuda.jit(argtypes=, restype=, bind=)", "a signature as the first argument")


@like(cuda.jit)
def jit(*args: Any, **options: Any) -> Any:
    if any(options.get(name) is not None for name in ("argtypes", "restype", "bind")) and TYPES.applies():
        options.pop("bind", None)  # it only chose when the kernel was loaded
        options.pop("restype", None)  # it was ignored, and the type inferred
        argtypes = options.pop("argtypes", None)
        if argtypes is not None:
            returned = args[0] if args else None
            args = (tuple(argtypes) if returned is None else returned(*argtypes), *args[1:])
    return cuda.jit(*args, **options)


def autojit(*args: Any, **options: Any) -> Any:
    """Compile a kernel when it is launched, as ``cuda.jit`` does."""
    return jit(*args, **options)
