"""Private helpers of SciPy's that other libraries imported."""

from typing import Any, Callable, Optional, Sequence

import numpy as np


def _valarray(shape: Any, value: Any = np.nan, typecode: Any = None) -> Any:
    """Return an array that is full of one value."""
    filled = np.asarray(np.ones(shape, bool) * value)
    return filled if typecode is None else filled.astype(typecode)


def _lazywhere(
    cond: Any,
    arrays: Sequence[Any],
    f: Callable[..., Any],
    fillvalue: Any = None,
    f2: Optional[Callable[..., Any]] = None,
) -> Any:
    """Return ``f(*arrays)`` where ``cond`` holds, and is only called there. Elsewhere give ``f2`` or the fill."""
    if (fillvalue is None) == (f2 is None):
        raise ValueError("Give either fillvalue or f2.")
    chosen, *arrays = np.broadcast_arrays(np.asarray(cond, bool), *arrays)
    dtype = np.mintypecode([array.dtype.char for array in arrays])
    out = np.full(chosen.shape, np.nan if fillvalue is None else fillvalue, dtype)
    out[chosen] = f(*(array[chosen] for array in arrays))
    if f2 is not None:
        out[~chosen] = f2(*(array[~chosen] for array in arrays))
    return out


def _results_select(full_output: bool, r: Sequence[Any]) -> Any:
    """Return a root alone, or with its record. ``r`` is the root, the counts of calls and of steps, and the flag."""
    from scipy.optimize import _zeros_py

    method = ["newton"] * (_zeros_py._results_select.__code__.co_argcount - 2)  # SciPy 1.12 added it
    return _zeros_py._results_select(full_output, r, *method)
