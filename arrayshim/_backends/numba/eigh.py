"""Stacks of small Hermitian matrices, one in each lane: scaling, then ``solver``, then order and signs.

No lane affects another, so a matrix's result does not depend on its neighbours.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from ..._base.dtypes import double_dtype, real_dtype
from ..interface import NEARLY_LARGEST, NOT_CONVERGED, SOLVED
from ..numpy.eigh import Solution, first_non_finite, solve_in_chunks
from .kernel import Kernel, helper
from .lanes import conjugate, imag, power_of_two, real, sqrt, squared, where
from .memory import CACHE_LINE, address, filled, lanes_at, vector_at
from .rows import share
from .solver import LANES, diagonalize, multiply_reflectors, tridiagonalize
from .threads import parts_for

_NOT_FINITE = 0
_EXTREME_SCALE = 2.0**1000
_CAST_ELEMENTS = 1 << 18
_VECTORS = 6  # of working space, beside two matrices


def eigh(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    if stack.dtype.char in "dD" and stack.flags.c_contiguous:
        return _solve(stack, upper, vectors, dtype)
    return solve_in_chunks(_solve, stack, upper, vectors, dtype, _CAST_ELEMENTS)


def _solve(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    """On a contiguous copy in double precision, so that the solver is compiled only twice: real, and complex."""
    count, n, _ = stack.shape
    double = double_dtype(dtype)
    w, status = np.empty((count, n)), np.empty(count, np.int64)
    v = np.empty(stack.shape if vectors else (0, n, n), double)
    parts = min(parts_for(stack.size * (n + 32), parts_per_thread=4), -(-count // LANES))
    space = np.empty((parts, (2 * n + _VECTORS) * n * LANES + CACHE_LINE), double)
    _solve_each(parts, [w, v, status, space], np.ascontiguousarray(stack, double), upper)
    not_finite = status == _NOT_FINITE
    if np.count_nonzero(not_finite):
        status[not_finite] = first_non_finite(stack[not_finite], upper)
        w[not_finite] = v[not_finite[: len(v)]] = np.nan
    return w.astype(real_dtype(dtype), copy=False), v.astype(dtype, copy=False) if vectors else None, status


def _number_at(cells: np.ndarray, cell: Any, like: np.ndarray) -> Any:
    """One lane's number, real or complex as ``like`` is."""


@overload(_number_at, jit_options={"_nrt": False}, strict=False)
def _number_at_for(cells: Any, cell: Any, like: Any) -> Any:
    if isinstance(like.dtype, types.Complex):
        return lambda cells, cell, like: complex(cells[cell], cells[cell + np.uint64(LANES)])
    return lambda cells, cell, like: cells[cell]


@helper
def _load(stack: np.ndarray, first: int, count: int, upper: bool, cells: np.ndarray, size: int) -> None:
    """The lower triangles into ``cells``, which are the lanes' numbers. Spare lanes repeat the last matrix."""
    n = stack.shape[1]
    for lane in range(LANES):
        matrix = first + min(lane, count - 1)
        for i in range(n):
            for j in range(i + 1):
                value = stack[matrix, j, i].conjugate() if upper else stack[matrix, i, j]
                cell = np.uint64((i * n + j) * size + lane)
                cells[cell] = value.real
                if size > LANES:
                    cells[cell + np.uint64(LANES)] = value.imag


@helper
def _scale(a: np.ndarray, scales: np.ndarray) -> None:
    """Divides each matrix by a power of two. One that is not finite becomes zero, and its scale NaN."""
    peak = spoiled = filled(0, LANES)
    for i in range(len(a)):
        for j in range(i + 1):
            spoiled += real(a[i, j]) * 0 + imag(a[i, j]) * 0
            for part in (abs(real(a[i, j])), abs(imag(a[i, j])) * (1.0 if i > j else 0.0)):
                peak = where(part > peak, part, peak)
    peak = where(peak > 1 / _EXTREME_SCALE, where(peak < _EXTREME_SCALE, peak, _EXTREME_SCALE), 1 / _EXTREME_SCALE)
    scales[0] = power_of_two(peak) + spoiled
    factor = 1 / power_of_two(peak)
    for i in range(len(a)):
        for j in range(i + 1):
            a[i, j] = where(spoiled == 0, a[i, j] * factor, 0)


@helper
def _agree_on_signs(basis: np.ndarray) -> None:
    for j in range(len(basis)):
        largest = filled(0, LANES)
        for i in range(len(basis)):
            largest = where(squared(basis[j, i]) > largest, squared(basis[j, i]), largest)
        lead, pivot = basis[j, 0], filled(0, LANES)
        for i in range(len(basis) - 1, -1, -1):
            is_large = squared(basis[j, i]) >= NEARLY_LARGEST**2 * largest
            lead, pivot = where(is_large, basis[j, i], lead), where(is_large, i, pivot)
        size = sqrt(squared(lead))
        turn = conjugate(lead) / size
        for i in range(len(basis)):
            # The pivot is real to the last bit. Adding 0 clears the sign of a zero, which idling lanes can flip.
            basis[j, i] = where(pivot == i, size, basis[j, i] * turn + 0)


@helper
def _rank(values: np.ndarray, ranks: np.ndarray) -> None:
    for j in range(len(values)):
        rank = filled(0, LANES)
        for i in range(len(values)):
            rank += where(values[i] <= values[j] if i < j else values[i] < values[j], 1, 0)
        ranks[j] = rank


@Kernel
def _solve_each(
    w: np.ndarray, v: np.ndarray, status: np.ndarray, space: np.ndarray, stack: np.ndarray, upper: bool,
    part: int, parts: int,
) -> None:  # fmt: skip
    n, size = w.shape[1], LANES * space.itemsize // 8  # the float64 numbers in one element of an array of lanes
    start = -(-address(space, (part, 0)) // CACHE_LINE) * CACHE_LINE
    wide = lanes_at(start, (2 * n + 2, n), LANES, space)
    narrow = lanes_at(address(wide, (len(wide), 0)), (4, n), LANES, w)
    a, basis, taus, scratch = wide[:n], wide[n : 2 * n], wide[2 * n], wide[2 * n + 1]
    values, off, ranks, scales = narrow[0], narrow[1], narrow[2], narrow[3]
    cells = vector_at(start, wide.size * size, np.float64)
    results = vector_at(address(narrow, (0, 0)), narrow.size * LANES, np.float64)

    first_batch, stop = share(-(-len(stack) // LANES), part, parts)
    for first in range(first_batch * LANES, stop * LANES, LANES):
        count = min(LANES, len(stack) - first)
        _load(stack, first, count, upper, cells, size)
        _scale(a, scales)
        tridiagonalize(a, values, off, taus, scratch)
        if len(v):
            multiply_reflectors(a, taus, basis)
        diagonalize(values, off, basis, n if len(v) else 0)
        _rank(values, ranks)
        if len(v):
            _agree_on_signs(basis)
        for lane in range(count):
            matrix, scale = first + lane, results[3 * n * LANES + lane]
            status[matrix] = SOLVED if scale == scale else _NOT_FINITE
            for j in range(n):
                value, left_over = results[j * LANES + lane], results[(n + j) * LANES + lane]
                if left_over != 0 or value != value:
                    status[matrix] = NOT_CONVERGED
                rank = np.uint64(results[(2 * n + j) * LANES + lane])
                w[matrix, rank] = value * scale
                for i in range(n if len(v) else 0):
                    v[matrix, i, rank] = _number_at(cells, np.uint64(((n + j) * n + i) * size + lane), v)
