"""Stacks of small Hermitian matrices: Householder's reduction to a real tridiagonal, then implicit QL."""

import math

import numpy as np

from ..interface import NOT_CONVERGED, SOLVED
from ..numpy.eigh import Solution, eigh_with
from .kernel import Kernel, helper
from .threads import parts_for

_EPSILON = 2.0**-53
_NEGLIGIBLE = 2.0**-200  # beside a matrix whose largest entry is at least 2**-64
_STEPS_PER_EIGENVALUE = 60


def eigh(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    return eigh_with(_solve, stack, upper, vectors, dtype)


def _solve(stack: np.ndarray, vectors: bool) -> Solution:
    w, status = np.empty(stack.shape[:2]), np.empty(len(stack), np.int64)
    _solve_each(parts_for(stack.size * stack.shape[1] * 4), [stack, w, status], vectors)
    return w, stack if vectors else None, status


@helper
def _reflector(a: np.ndarray, k: int, off: np.ndarray, taus: np.ndarray) -> None:
    """Turns column k below the diagonal into u, such that I - tau u u* maps a real multiple of e1 to that column."""
    head = a[k + 1, k]
    squares = head.imag * head.imag
    for i in range(k + 2, len(a)):
        squares += (a[i, k] * a[i, k].conjugate()).real
    off[k], taus[k] = head.real, 0
    if squares > _NEGLIGIBLE**2:
        off[k] = -math.copysign(math.sqrt(squares + head.real * head.real), head.real)
        taus[k] = (off[k] - head) / off[k]
        inverse = 1 / (head - off[k])
        for i in range(k + 2, len(a)):
            a[i, k] *= inverse
    a[k + 1, k] = 1


@helper
def _tridiagonalize(a: np.ndarray, diagonal: np.ndarray, off: np.ndarray, taus: np.ndarray, y: np.ndarray) -> None:
    """Reads the lower triangle of a, and leaves the reflectors there."""
    n = len(a)
    for k in range(n - 1):
        _reflector(a, k, off, taus)
        for i in range(k + 1, n):
            y[i] = a[i, i].real * a[i, k]
            for j in range(k + 1, i):
                y[i] += a[i, j] * a[j, k]
                y[j] += a[i, j].conjugate() * a[i, k]
        correction = 0 * taus[k]
        for i in range(k + 1, n):
            y[i] *= taus[k]
            correction -= 0.5 * taus[k] * y[i].conjugate() * a[i, k]
        for i in range(k + 1, n):
            y[i] += correction * a[i, k]
            for j in range(k + 1, i + 1):
                a[i, j] -= a[i, k] * y[j].conjugate() + y[i] * a[j, k].conjugate()
    for k in range(n):
        diagonal[k] = a[k, k].real
    off[n - 1] = 0


@helper
def _multiply_reflectors(a: np.ndarray, taus: np.ndarray, basis: np.ndarray) -> None:
    """Each row of basis becomes a column of the product."""
    n = len(a)
    for j in range(n):
        for i in range(n):
            basis[j, i] = i == j
        for k in range(j - 1, -1, -1):
            overlap = 0 * taus[k]
            for i in range(k + 1, n):
                overlap += a[i, k].conjugate() * basis[j, i]
            overlap *= taus[k]
            for i in range(k + 1, n):
                basis[j, i] -= overlap * a[i, k]


@helper
def _ql_step(d: np.ndarray, e: np.ndarray, top: int, bottom: int, basis: np.ndarray, width: int) -> None:
    """One step with Wilkinson's shift, on the unreduced block from top to bottom."""
    g = (d[top + 1] - d[top]) / (2 * e[top])
    g = d[bottom] - d[top] + e[top] / (g + math.copysign(math.sqrt(g * g + 1), g))
    sine, cosine, moved = 1.0, 1.0, 0.0
    for i in range(bottom - 1, top - 1, -1):
        f, b = sine * e[i], cosine * e[i]
        radius = math.sqrt(f * f + g * g)
        if radius < _NEGLIGIBLE**2:
            radius = math.hypot(f, g)
        e[i + 1] = radius
        if radius == 0:
            d[i + 1] -= moved
            e[bottom] = 0
            return
        sine, cosine = f / radius, g / radius
        g = d[i + 1] - moved
        radius = (d[i] - g) * sine + 2 * cosine * b
        moved = sine * radius
        d[i + 1] = g + moved
        g = cosine * radius - b
        for j in range(width):
            upper, lower = basis[i, j], basis[i + 1, j]
            basis[i, j], basis[i + 1, j] = cosine * upper - sine * lower, sine * upper + cosine * lower
    d[top] -= moved
    e[top], e[bottom] = g, 0


@helper
def _diagonalize(d: np.ndarray, e: np.ndarray, basis: np.ndarray, width: int) -> bool:
    n = len(d)
    for top in range(n):
        for step in range(_STEPS_PER_EIGENVALUE + 1):
            bottom = top
            while bottom < n - 1 and abs(e[bottom]) > _EPSILON * (abs(d[bottom]) + abs(d[bottom + 1])) + _NEGLIGIBLE:
                bottom += 1
            if bottom == top:
                break
            if step == _STEPS_PER_EIGENVALUE:
                return False
            _ql_step(d, e, top, bottom, basis, width)
    return True


@Kernel
def _solve_each(stack: np.ndarray, w: np.ndarray, status: np.ndarray, vectors: bool, part: int, parts: int) -> None:
    """Overwrites each matrix with its eigenvectors."""
    count, n = w.shape
    width = n if vectors else 0
    diagonal, off = np.empty(n), np.empty(n)
    taus, scratch, basis = np.empty(n, stack.dtype), np.empty(n, stack.dtype), np.empty((n, n), stack.dtype)
    for m in range(count * part // parts, count * (part + 1) // parts):
        a = stack[m]
        _tridiagonalize(a, diagonal, off, taus, scratch)
        if vectors:
            _multiply_reflectors(a, taus, basis)
        status[m] = SOLVED if _diagonalize(diagonal, off, basis, width) else NOT_CONVERGED
        for j in range(n):
            rank = 0
            for i in range(n):
                rank += diagonal[i] < diagonal[j] or (diagonal[i] == diagonal[j] and i < j)
            w[m, rank] = diagonal[j]
            for i in range(width):
                a[i, rank] = basis[j, i]
