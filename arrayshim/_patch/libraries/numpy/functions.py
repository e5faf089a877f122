"""NumPy's removed functions and constants that have no equal today, with their old meaning."""

from typing import Any, Callable, Dict

import numpy as np

NINF, NZERO, PZERO = -np.inf, -0.0, 0.0

sctypes = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}


class _ByType(Dict[type, Any]):
    """Takes whatever names a dtype."""

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(np.dtype(key).type)


def _cast_to(kind: type) -> Callable[[Any], np.ndarray]:
    return lambda x: np.asarray(x).astype(kind)


cast = _ByType({kind: _cast_to(kind) for kind in np.sctypeDict.values()})
nbytes = _ByType({kind: np.dtype(kind).itemsize for kind in np.sctypeDict.values()})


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
