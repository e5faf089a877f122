"""Eigenproblems on a device: scaling, a solver, then order and signs. One download, of the statuses."""

from typing import Optional, Tuple

import numpy as np

from ..._base.budget import BUDGET
from ..._base.dtypes import FLOAT64, double_dtype, dtype_code, real_dtype
from .arrays import flags
from .device import Device
from .view import View

MOST_SWEEPS = 60


def eigh(
    device: Device, stack: View, upper: bool, vectors: bool, dtype: np.dtype
) -> Tuple[View, Optional[View], np.ndarray]:
    count, n, _ = stack.shape
    w, v = device.empty((count, n), real_dtype(dtype)), device.empty(stack.shape, dtype) if vectors else None
    status = flags(device, count)
    # The solvers work in double precision. A stack that is narrower goes in a few pieces, to bound the memory.
    matrix_bytes = 8 + 8 * n + (n * n + device.solver_scratch(n)) * double_dtype(dtype).itemsize
    step = max(1, (stack.size * stack.dtype.itemsize * (1 + vectors) + BUDGET.spare_bytes) // matrix_bytes)
    for start in range(0, count, step):
        cut = slice(start, start + step)
        _solve_piece(device, stack[cut], upper, dtype, w[cut], v and v[cut], status[cut])
    return w, v, device.receive(status)


def jacobi(device: Device, stack: View, vectors: bool, status: View, *scratch: View) -> View:
    """The eigenvalues, by the backend's own kernel. A matrix gets a thread for every four entries, up to a block."""
    count, n, _ = stack.shape
    values, lanes = device.empty((count, n), FLOAT64), device.lanes_for((n + 1) // 2 * n // 2)
    arguments = (stack, values, vectors, status, count, n, lanes, MOST_SWEEPS, *scratch)
    device.launch("jacobi", count * lanes, *arguments, dtype=stack.dtype)
    return values


def _solve_piece(
    device: Device, stack: View, upper: bool, dtype: np.dtype, w: View, v: Optional[View], status: View
) -> None:
    count, n, _ = stack.shape
    source, peaks = (stack, *stack.strides, dtype_code(stack.dtype), count, n, upper), flags(device, count)
    device.launch("scan_triangles", count * n, *source, peaks, status)
    scaled = device.empty(stack.shape, double_dtype(dtype))
    device.launch("load_hermitian", scaled.size, *source, peaks, scaled, dtype_code(scaled.dtype))

    values, basis = device.solve(scaled, v is not None, status)

    solution = (values, basis, *basis.strides, dtype_code(basis.dtype), count, n, peaks)
    device.launch("store_eigenpairs", count * n, *solution, w, dtype_code(w.dtype), v or 0, dtype_code(dtype))
