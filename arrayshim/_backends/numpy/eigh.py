"""Eigenproblems on the host: scaling, LAPACK, and the sign rule."""

import math
from typing import Callable, Optional, Tuple

import numpy as np

from ..._base.dtypes import real_dtype
from ..interface import NEARLY_LARGEST, NOT_CONVERGED, SOLVED
from .scaling import NEAR_EXPONENT, in_double, unit_scaled

Solution = Tuple[np.ndarray, Optional[np.ndarray], np.ndarray]

_CHUNK_ELEMENTS = 1 << 16


def eigh(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    return solve_in_chunks(_solve, stack, upper, vectors, dtype, _CHUNK_ELEMENTS)


def solve_in_chunks(
    solve: Callable[..., Solution], stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype, elements: int
) -> Solution:
    """A few matrices at a time, so that the working copies stay small."""
    step = max(1, elements // stack[0].size)
    if len(stack) <= step:
        return solve(stack, upper, vectors, dtype)
    w, status = np.empty(stack.shape[:2], real_dtype(dtype)), np.empty(len(stack), np.int64)
    v = np.empty(stack.shape, dtype) if vectors else None
    for chunk in (slice(start, start + step) for start in range(0, len(stack), step)):
        w[chunk], some_vectors, status[chunk] = solve(stack[chunk], upper, vectors, dtype)
        if v is not None:
            v[chunk] = some_vectors
    return w, v, status


def _solve(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    lower = stack.transpose(0, 2, 1) if upper else stack
    lower = lower.conj() if upper and stack.dtype.kind == "c" else lower
    if _needs_no_scaling(stack):
        w, v, status = _lapack(lower, vectors, dtype)
        return w.astype(real_dtype(dtype), copy=False), v, status

    triangles = np.tril(lower)
    if stack.dtype.kind == "c":  # the diagonal's imaginary parts must not set the scale, and a NaN among them stays
        diagonal = np.arange(stack.shape[1])
        triangles.imag[:, diagonal, diagonal] *= 0
    scaled, exponents, peaks = unit_scaled(triangles)
    w, v, status = _lapack(scaled, vectors, dtype)
    w = np.ldexp(w.astype(real_dtype(scaled.dtype), copy=False), exponents[:, None]).astype(real_dtype(dtype))
    not_finite = ~np.isfinite(peaks)
    if not_finite.any():
        status[not_finite] = first_non_finite(stack[not_finite], upper)
        for result in (w, v) if v is not None else (w,):
            result[not_finite] = np.nan
    return w, v, status


def _needs_no_scaling(stack: np.ndarray) -> bool:
    """A quick look, which may miss such a stack."""
    if stack.dtype.char not in "fdFD" or not float(np.vdot(stack, stack).real) < 2.0 ** (2 * NEAR_EXPONENT - 4):
        return False
    peaks = np.maximum.reduce(np.abs(stack.diagonal(0, 1, 2).real), 1)
    return peaks.item(peaks.argmin()) > 2.0 ** (1 - NEAR_EXPONENT)


def first_non_finite(stack: np.ndarray, upper: bool) -> np.ndarray:
    """In each matrix, the flat position of the first NaN or inf of the triangle that is read."""
    return np.isfinite(np.triu(stack) if upper else np.tril(stack)).reshape(len(stack), -1).argmin(axis=1)


def _lapack(lower: np.ndarray, vectors: bool, dtype: np.dtype) -> Solution:
    """Eigenvalues in double precision, and eigenvectors of ``dtype``."""
    lower = in_double(lower)
    w, v = np.linalg.eigh(lower) if vectors else (np.linalg.eigvalsh(lower), None)
    status = np.empty(len(w), np.int64)  # one failure fails the call, so it need not say which
    status.fill(SOLVED if math.isfinite(np.vdot(w, w) + (0 if v is None else np.vdot(v, v).real)) else NOT_CONVERGED)
    return w, None if v is None else _with_agreed_signs(v).astype(dtype, order="C", copy=False), status


def _with_agreed_signs(v: np.ndarray) -> np.ndarray:
    sizes = np.abs(v)
    rows = (sizes >= NEARLY_LARGEST * np.maximum.reduce(sizes, 1, keepdims=True)).argmax(1)
    pivots = (np.arange(len(v))[:, None], rows, np.arange(v.shape[2]))
    leads = v[pivots]
    lengths = np.abs(leads)
    v *= (leads.conj() / lengths)[:, None, :]
    if v.dtype.kind == "c":
        v[pivots] = lengths  # real to the last bit
    return v
