"""Norms of any order, in float64. The norm of a long vector is the norm of its pieces' norms."""

import math
from typing import Any

import numpy as np

from ..._base.dtypes import total_dtype
from ..interface import SMALLEST_SCALED_ORDER
from .tiles import order_for_sums, reduce_pieces


def norms_of_any_order(vectors: np.ndarray, p: float) -> np.ndarray:
    """Along the last axis of three."""
    pieces = reduce_pieces(lambda tile: last_axis_norms(tile, p), vectors)
    return pieces[:, :, 0] if pieces.shape[2] == 1 else norms_of_any_order(pieces, p or 1.0)  # counts add up


def last_axis_norms(x: np.ndarray, p: float) -> np.ndarray:
    order: Any = "C" if p == 2 else order_for_sums(x)  # at order 2, a result must not depend on the other vectors
    if x.dtype.char in "fd" and math.isinf(p):  # nothing is rounded
        sizes = np.abs(x, order=order)
    else:
        sizes = np.abs(x.astype(total_dtype(x.dtype), order=order, copy=False))
    if p == 0:
        return np.add.reduce(sizes != 0, -1, sizes.dtype)
    if p == 1:
        return np.add.reduce(sizes, -1)
    root = 1 / sizes.dtype.type(p)
    if abs(p) < SMALLEST_SCALED_ORDER:
        return np.add.reduce(sizes**p, -1) ** root
    dominant = (np.maximum if p > 0 else np.minimum).reduce(sizes, -1)
    if math.isinf(p):
        return dominant
    scaled = dominant * np.add.reduce((sizes / dominant[..., None]) ** p, -1) ** root
    return np.where(np.isfinite(dominant) & (dominant > 0), scaled, dominant)
