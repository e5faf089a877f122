"""Compiled forms of the removed functions of NumPy that Numba used to compile, where these are no plain aliases."""

from types import FunctionType
from typing import Any, Set

import numpy as np

from .disk_cache import do_not_save

_taught: Set[FunctionType] = set()  # nothing undoes this, and only the patch gives out these functions


def teach_numba(value: Any) -> None:
    """Register the compiled form of a value, if it is one of these functions as restored."""
    if not isinstance(value, FunctionType) or value.__name__ not in _FORMS:
        return
    if str(value.__globals__.get("__name__")).startswith("arrayshim."):
        do_not_save()
        if value not in _taught:
            from numba.core.extending import overload
            from numba.core.registry import cpu_target

            _taught.add(value)
            overload(value)(_FORMS[value.__name__])
            cpu_target.typing_context.refresh()


# Numba holds the annotations of these against those of what they return, so they have none.
def _asfarray(a, dtype=np.float64):  # type: ignore[no-untyped-def]
    from numba.core import types
    from numba.np.numpy_support import as_dtype

    is_given = isinstance(dtype, types.Type) and not isinstance(dtype, types.Omitted)
    inexact = as_dtype(dtype).type if is_given and as_dtype(dtype).kind in "fc" else np.float64
    return lambda a, dtype=np.float64: np.asarray(a, inexact)


def _in1d(ar1, ar2, assume_unique=False, invert=False):  # type: ignore[no-untyped-def]
    return lambda ar1, ar2, assume_unique=False, invert=False: np.isin(
        np.asarray(ar1).ravel(), ar2, assume_unique, invert
    )


_FORMS = {"asfarray": _asfarray, "in1d": _in1d}
