"""The primitives for norms and clipping."""

import math
from typing import Callable, Sequence

import numpy as np

from ..._base.dtypes import real_dtype, total_dtype
from .any_order import last_axis_norms, norms_of_any_order
from .euclidean import euclidean_norms, sums_of_squares
from .scaling import in_double, unit_scaled

_FLOAT64 = np.dtype(np.float64)


def norms(x: np.ndarray, p: float, dtype: np.dtype) -> np.ndarray:
    vectors = x.transpose(0, 2, 1)
    if p == 2:
        return euclidean_norms(sums_of_squares, vectors, dtype)
    return norms_of_any_order(vectors, p).astype(dtype, order="C", copy=False)


def whole_norms(arrays: Sequence[np.ndarray], p: float) -> np.ndarray:
    return each_as_a_vector(norms, arrays, p)


def each_as_a_vector(
    norms: Callable[[np.ndarray, float, np.dtype], np.ndarray], arrays: Sequence[np.ndarray], p: float
) -> np.ndarray:
    return np.array([norms(x.reshape(1, -1, 1), p, _FLOAT64).item() for x in arrays])


def scale(arrays: Sequence[np.ndarray], factor: float) -> None:
    for x in arrays:
        for part in (x.real, x.imag) if x.dtype.kind == "c" else (x,):
            np.multiply(part, factor, out=part, dtype=total_dtype(part.dtype).type, casting="unsafe")


def singular_norms(stack: np.ndarray, p: float, dtype: np.dtype) -> np.ndarray:
    scaled, exponents, peaks = unit_scaled(stack)
    values = np.linalg.svd(in_double(scaled), compute_uv=False)
    result = np.ldexp(last_axis_norms(values, p).astype(real_dtype(scaled.dtype)), exponents)
    return np.where(np.isfinite(peaks), result, peaks if p > 0 else math.nan).astype(dtype)
