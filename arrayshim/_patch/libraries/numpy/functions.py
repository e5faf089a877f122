"""NumPy's removed functions and constants that have no equal today, with their old meaning."""

from typing import Any, Tuple

import numpy as np

NINF, NZERO, PZERO = -np.inf, -0.0, 0.0
MAXDIMS = 32


def alen(a: Any) -> int:
    try:
        return len(a)
    except TypeError:
        return len(np.array(a, ndmin=1))


def asscalar(a: Any) -> Any:
    return a.item()


def asfarray(a: Any, dtype: Any = np.float64) -> np.ndarray:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def msort(a: Any) -> np.ndarray:
    return np.sort(a, axis=0)


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None) -> np.ndarray:
    return np.isin(ar1, ar2, assume_unique, invert, kind=kind).ravel()


def alltrue(a: Any, *args: Any, **kwargs: Any) -> Any:
    return _truth(np.all, np.logical_and, a, *args, **kwargs)


def sometrue(a: Any, *args: Any, **kwargs: Any) -> Any:
    return _truth(np.any, np.logical_or, a, *args, **kwargs)


def _truth(today: Any, ufunc: np.ufunc, a: Any, axis: Any = None, out: Any = None, *rest: Any, **kwargs: Any) -> Any:
    """Reduce as Python's ``and`` and ``or`` do, which give one of the objects, where today's functions give a bool."""
    if isinstance(a, (list, tuple)):
        a = np.asarray(a)
    if type(a) is np.ndarray and a.dtype == object:
        return ufunc.reduce(a, axis, None, out, *rest, **kwargs)
    return today(a, axis, out, *rest, **kwargs)


def disp(mesg: Any, device: Any = None, linefeed: bool = True) -> None:
    print(mesg, file=device, end="\n" if linefeed else "", flush=True)


def fastCopyAndTranspose(a: Any) -> np.ndarray:
    return np.asarray(a).T.copy()


def get_array_wrap(*args: Any) -> Any:
    able = [each for each in args if hasattr(each, "__array_wrap__")]
    return max(able, key=lambda each: getattr(each, "__array_priority__", 0)).__array_wrap__ if able else None


def _validate_lengths(narray: np.ndarray, number_elements: Any) -> Tuple[Tuple[Any, ...], ...]:
    """Return a pair of widths for each axis. Old scikit-image crops with it."""
    if number_elements is None:
        return ((None, None),) * narray.ndim
    widths = np.broadcast_to(number_elements, (narray.ndim, 2)).round().astype(int)
    if (widths < 0).any():
        raise ValueError(f"The widths {number_elements} must not be negative.")
    return tuple(map(tuple, widths.tolist()))
