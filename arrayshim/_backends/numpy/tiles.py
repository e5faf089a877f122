"""Reduces vectors a tile at a time, so that the wide copy of a tile stays in the cache."""

from typing import Callable

import numpy as np

from ..._base.dtypes import real_dtype, total_dtype
from ..interface import LONGEST_PLAIN_SUM

_TILE_ELEMENTS = 1 << 16
_FEWEST_COLUMNS = 32  # for which NumPy is quick to reduce down the rows


def reduce_pieces(reduce: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    """``reduce`` takes away the last axis of three. This gives its result for each piece of that axis."""
    if x.size <= _TILE_ELEMENTS:
        return reduce(x)[:, :, None]
    outer, inner, length = x.shape
    if outer > 1 and (inner == 1 or abs(x.strides[0]) < abs(x.strides[1])):  # as in Fortran order
        return reduce_pieces(reduce, x.transpose(1, 0, 2)).transpose(1, 0, 2)
    piece = _TILE_ELEMENTS
    if abs(x.strides[1]) < abs(x.strides[2]):  # the vectors are columns, which are read together
        piece = LONGEST_PLAIN_SUM if inner >= _FEWEST_COLUMNS else _TILE_ELEMENTS // inner
    piece = min(piece, length)
    inner_step = min(inner, _TILE_ELEMENTS // piece)
    outer_step = _TILE_ELEMENTS // (piece * inner_step)
    result = np.empty((outer, inner, -(-length // piece)), real_dtype(total_dtype(x.dtype)))
    for o in range(0, outer, outer_step):
        for k in range(result.shape[2]):
            for i in range(0, inner, inner_step):
                tile = x[o : o + outer_step, i : i + inner_step, k * piece : (k + 1) * piece]
                result[o : o + outer_step, i : i + inner_step, k] = reduce(tile)
    return result


def order_for_sums(x: np.ndarray) -> str:
    """Of a copy that is reduced along its last axis. NumPy adds pairwise only where that is contiguous."""
    length = x.shape[-1]
    if length > LONGEST_PLAIN_SUM:
        return "C"
    return "F" if length < 8 and x.strides[-1] == x.itemsize else "K"  # a short inner loop is slow
