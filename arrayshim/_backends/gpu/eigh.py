"""Eigenproblems on a device: scaling, the backend's solver, then order and signs. One download, of the statuses."""

from typing import Optional, Tuple

import numpy as np

from ..interface import double_dtype, real_dtype
from .arrays import download, flags
from .device import Device, dtype_code
from .view import View


def eigh(
    device: Device, stack: View, upper: bool, vectors: bool, dtype: np.dtype
) -> Tuple[View, Optional[View], np.ndarray]:
    count, n, _ = stack.shape
    slots = flags(device, 2 * count)
    status, peaks = slots[:count], slots[count:]
    source = (stack, *stack.strides, dtype_code(stack.dtype), count, n, upper)
    device.launch("scan_triangles", count * n, *source, peaks, status)
    scaled = device.empty(stack.shape, double_dtype(dtype))
    device.launch("load_hermitian", scaled.size, *source, peaks, scaled, dtype_code(scaled.dtype))

    values, basis = device.solve(scaled, vectors, status)

    w = device.empty((count, n), real_dtype(dtype))
    v = device.empty(stack.shape, dtype) if vectors else None
    solution = (values, basis, *basis.strides, dtype_code(basis.dtype), count, n, peaks)
    device.launch("store_eigenpairs", count * n, *solution, w, dtype_code(w.dtype), v or 0, dtype_code(dtype))
    return w, v, download(device, status)
