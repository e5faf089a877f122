"""Compiles ``solver`` for short vectors, and runs it on a stack of matrices."""

from types import FunctionType
from typing import Callable, Dict, cast

import numpy as np
from numba import types
from numba.extending import overload

from ..._base.budget import BUDGET
from .. import array_lanes, solver
from ..numpy.eigh import Solution, solve_in_chunks, solve_in_double
from ..solver import NARROW_ROWS, RANKS, SPARE_ROWS, STATUS, VALUES
from . import lanes
from .kernel import Kernel, helper, inlined
from .memory import CACHE_LINE, address, filled, lanes_at, vector_at
from .rows import share
from .threads import parts_for

LANES = 16


def eigh(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    if stack.dtype.char in "dD" and stack.flags.c_contiguous:
        return _solve(stack, upper, vectors, dtype)
    return solve_in_chunks(_solve, stack, upper, vectors, dtype, BUDGET.block_bytes // (16 * stack[0].size))


def _solve(stack: np.ndarray, upper: bool, vectors: bool, dtype: np.dtype) -> Solution:
    return solve_in_double(_run_kernel, stack, upper, vectors, dtype)


def _run_kernel(w: np.ndarray, v: np.ndarray, status: np.ndarray, stack: np.ndarray, upper: bool) -> None:
    count, n = w.shape
    parts = min(parts_for(stack.size * (n + 32), parts_per_thread=4), -(-count // LANES))
    space = np.empty((parts, (2 * n + SPARE_ROWS + NARROW_ROWS) * n * LANES + CACHE_LINE), stack.dtype)
    _solve_each(parts, [w, v, status, space], stack, upper)


@helper
def _filled_like(like: array_lanes.Lanes, value: float) -> array_lanes.Lanes:
    return filled(value, LANES)


def _compiled_solver() -> Callable[[np.ndarray, np.ndarray, bool], None]:
    """Return ``solver.solve`` as a helper, in a copy of its module that has our lanes in place of NumPy's."""
    names: Dict[str, object] = dict(vars(solver), filled_like=_filled_like)
    for name, value in vars(solver).items():
        if isinstance(value, FunctionType) and value.__module__ == solver.__name__:
            # LLVM optimizes a helper anew within each caller, so one more level of calls would slow compiling.
            names[name] = (inlined if value is solver.solve else helper)(FunctionType(value.__code__, names))
        elif callable(value) and name in vars(array_lanes) and name in vars(lanes):
            names[name] = vars(lanes)[name]
    return cast(Callable[[np.ndarray, np.ndarray, bool], None], names["solve"])


_solve_lanes = _compiled_solver()


def _number_at(cells: np.ndarray, cell: np.uint64, like: np.ndarray) -> object:
    """Return one lane's number, real or complex as ``like`` is."""


@overload(_number_at, jit_options={"_nrt": False}, strict=False)
def _number_at_for(cells: types.Array, cell: types.Integer, like: types.Array) -> Callable[..., object]:
    if isinstance(like.dtype, types.Complex):
        return lambda cells, cell, like: complex(cells[cell], cells[cell + np.uint64(LANES)])
    return lambda cells, cell, like: cells[cell]


@helper
def _load(stack: np.ndarray, first: int, count: int, upper: bool, cells: np.ndarray, size: int) -> None:
    """Copy the lower triangles into ``cells``, which are the lanes' numbers. Spare lanes repeat the last matrix."""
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


@Kernel
def _solve_each(
    w: np.ndarray, v: np.ndarray, status: np.ndarray, space: np.ndarray, stack: np.ndarray, upper: bool,
    part: int, parts: int,
) -> None:  # fmt: skip
    n, size = w.shape[1], LANES * space.itemsize // 8  # the float64 numbers in one element of an array of lanes
    start = -(-address(space, (part, 0)) // CACHE_LINE) * CACHE_LINE
    wide = lanes_at(start, (2 * n + SPARE_ROWS, n), LANES, space)
    narrow = lanes_at(address(wide, (len(wide), 0)), (NARROW_ROWS, n), LANES, w)
    cells = vector_at(start, wide.size * size, np.float64)
    results = vector_at(address(narrow, (0, 0)), narrow.size * LANES, np.float64)

    first_batch, stop = share(-(-len(stack) // LANES), part, parts)
    for first in range(first_batch * LANES, stop * LANES, LANES):
        count = min(LANES, len(stack) - first)
        _load(stack, first, count, upper, cells, size)
        _solve_lanes(wide, narrow, len(v) > 0)
        for lane in range(count):
            matrix = first + lane
            status[matrix] = results[STATUS * n * LANES + lane]
            for j in range(n):
                rank = np.uint64(results[(RANKS * n + j) * LANES + lane])
                w[matrix, rank] = results[(VALUES * n + j) * LANES + lane]
                for i in range(n if len(v) else 0):
                    v[matrix, i, rank] = _number_at(cells, np.uint64(((n + j) * n + i) * size + lane), v)
