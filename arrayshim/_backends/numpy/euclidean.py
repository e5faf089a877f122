"""Euclidean norms, from sums of squares in float64 that each host backend adds up in its own order.

Rounded to float32, their roots are the same on both: one that lies so near a tie that the order could matter is taken
again, in one slow way. So is one whose squares have left float64's range.
"""

from typing import Callable

import numpy as np

from ..._base.dtypes import total_dtype
from ..._base.float_errors import in_fast_path
from ..._base.geometry import address_of
from ..interface import LONGEST_PLAIN_SUM, UNDERFLOWED
from ..roots import LARGEST_SAFE_SQUARES, LONGEST_DOT, SMALLEST_SAFE_SQUARES, certain_root, rounding_margin
from .any_order import norms_of_any_order
from .tiles import order_for_sums, reduce_pieces

_SHORTEST_DOT = 64  # that is worth a call of BLAS
_ALIGNMENT = 64
_SMALLEST_SAFE_ROOT, _LARGEST_SAFE_ROOT = SMALLEST_SAFE_SQUARES**0.5, LARGEST_SAFE_SQUARES**0.5


def euclidean_norms(squares_of: Callable[[np.ndarray], np.ndarray], vectors: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Along the last axis of three. ``squares_of`` is as ``sums_of_squares``."""
    if vectors.dtype.kind != "c":
        squares = squares_of(vectors)
    elif vectors.flags.c_contiguous:
        squares = squares_of(vectors.view(vectors.real.dtype))
    else:
        squares = squares_of(vectors.real)
        squares += squares_of(vectors.imag)
    roots = np.sqrt(squares, squares)
    if dtype.itemsize < 8:
        margin = rounding_margin(vectors.shape[2])
        low, high = np.empty(roots.shape, dtype), np.empty(roots.shape, dtype)
        return retaken(low, np.multiply(roots, 1 - margin, low) < np.multiply(roots, 1 + margin, high), vectors)
    if vectors.dtype.char in "dDgG":
        retaken(roots, ((roots > 0) & (roots < _SMALLEST_SAFE_ROOT)) | (roots > _LARGEST_SAFE_ROOT), vectors)
    return roots.astype(dtype, order="C", copy=False)


def retaken(norms: np.ndarray, doubtful: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """``norms``, with the doubtful ones replaced."""
    if np.count_nonzero(doubtful):
        places = np.unravel_index(np.flatnonzero(doubtful), doubtful.shape)
        chosen = np.ascontiguousarray(vectors[places])
        norms[places] = norms_of_any_order(chosen.view(chosen.real.dtype)[None], 2.0)[0]
    return norms


def sums_of_squares(vectors: np.ndarray) -> np.ndarray:
    """Of real numbers, along the last axis of three. A sum is 0 only if all its terms are."""
    return added_up(reduce_pieces(_squares_of_tile, vectors))


def added_up(pieces: np.ndarray) -> np.ndarray:
    """Pairwise, along the last axis."""
    return pieces[..., 0] if pieces.shape[-1] == 1 else np.add.reduce(np.ascontiguousarray(pieces), -1)


def short_norm(vector: np.ndarray) -> float:
    if vector.itemsize == 8 or len(vector) > LONGEST_DOT:
        return certain_root(repeatable_sum_of_squares(vector), vector.itemsize)
    wide = in_fast_path(vector.astype, np.float64)
    return certain_root(float(np.vdot(wide, wide)), vector.itemsize)


def repeatable_sum_of_squares(vector: np.ndarray) -> float:
    """Its last bit depends on no address. NumPy's errors may be on."""
    if len(vector) > LONGEST_DOT:
        return in_fast_path(sums_of_squares, vector[None, None]).item()
    wide = vector if vector.itemsize == 8 else in_fast_path(vector.astype, np.float64)
    squares = float(np.einsum("i,i", wide, wide))  # which does not warn of overflow
    return UNDERFLOWED if squares == 0 and np.count_nonzero(vector) else squares


def root_if_safe(squares: np.ndarray) -> float:
    """Of the total, or NaN if that has left the range."""
    return certain_root(np.add.reduce(squares), 8)


def _squares_of_tile(x: np.ndarray) -> np.ndarray:
    length = x.shape[2]
    if length > LONGEST_PLAIN_SUM or (length >= _SHORTEST_DOT and x.strides[2] == x.itemsize and x.size > 4096):
        squares = _squares_by_blas(x)
    else:
        wide = x.astype(total_dtype(x.dtype), order=order_for_sums(x), copy=False)  # type: ignore[call-overload]
        squares = np.einsum("ijk,ijk->ij", wide, wide)
    if x.dtype.char in "dg" and np.count_nonzero(squares) < squares.size:
        squares[(squares == 0) & np.logical_or.reduce(x != 0, -1)] = UNDERFLOWED
    return squares


def _squares_by_blas(x: np.ndarray) -> np.ndarray:
    """On a copy at an aligned address, as the last bit of a dot product may depend on that."""
    outer, inner, length = x.shape
    count, dtype = -(-length // LONGEST_DOT), total_dtype(x.dtype)
    piece = -(-length // count)
    memory = np.empty(outer * inner * count * piece * dtype.itemsize + _ALIGNMENT, np.uint8)
    padded = np.ndarray((outer, inner, count * piece), dtype, memory, -address_of(memory) % _ALIGNMENT)
    padded[:, :, :length], padded[:, :, length:] = x, 0
    dots = np.matmul(padded.reshape(-1, 1, piece), padded.reshape(-1, piece, 1))
    return added_up(dots.reshape(outer, inner, count))
