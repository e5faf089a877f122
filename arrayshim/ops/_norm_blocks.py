"""Brings a non-empty array to the form that the primitives for norms take. What must be copied is copied in blocks.

Each function gives the norms in the C order of the axes that are kept, in any shape.
"""

import math
from typing import Callable, List, Sequence

import numpy as np

from .._backends.interface import Array, Backend
from .._base.budget import BUDGET
from .._base.dtypes import total_dtype
from .._base.geometry import Block, blocks, is_three_axes, product, shape_of, slowest_first, stored_bytes
from .._core.call import native

NormsOf = Callable[[Array, np.dtype], Array]

_FEWEST_COLUMNS = 4096  # read together, where the vectors are columns
_PARTS = 16  # of a long vector, whose norms give its own


def vector_norms(backend: Backend[Array], x: Array, axes: List[int], p: float, dtype: np.dtype) -> Array:
    """Return the norms over all of ``axes`` at once. The host walks them in C order, and a GPU in memory order."""
    is_on_host = isinstance(x, np.ndarray)
    walked = sorted(axes) if is_on_host else slowest_first(x, axes)
    kept = _others(x, axes)
    if is_on_host and len(kept) > 1 and x.flags.fnc:  # in Fortran order, only reversed axes merge
        mirrored = _vector_norms(backend, x, kept[::-1], walked, sum([axis > max(axes) for axis in kept]), p, dtype)
        return mirrored.reshape([x.shape[axis] for axis in kept[::-1]]).T.copy()
    return _vector_norms(backend, x, kept, walked, min(axes, default=0), p, dtype)


def _vector_norms(
    backend: Backend[Array], x: Array, kept: List[int], walked: List[int], first: int, p: float, dtype: np.dtype
) -> Array:
    """Do ``vector_norms`` with the axes in this order, and ``first`` of the kept ones before those that are walked."""
    x, stop = x.transpose([*kept[:first], *walked, *kept[first:]]), first + len(walked)
    is_on_host = isinstance(x, np.ndarray)

    def norms_of(x: Array, dtype: np.dtype) -> Array:
        outer, inner = product(x.shape[:first]), product(x.shape[stop:])
        if is_on_host and outer * inner == 1:
            return np.array([backend.whole_norm(x, p, dtype)])
        return backend.norms(backend.reshape(x, (outer, x.size // (outer * inner), inner)), p, dtype)

    most = _block_bytes(x) // x.dtype.itemsize
    # On a GPU, the norms of a broadcast array's pieces may take more memory than it does.
    if x.size <= most or (
        is_three_axes(x, first, stop) and (is_on_host or stored_bytes(x) == x.size * x.dtype.itemsize)
    ):
        return norms_of(x, dtype)
    longest = length = product(x.shape[first:stop])
    reduced = range(first, stop)
    if not is_on_host:  # the host cuts no vector, as that would change its bits
        fastest = slowest_first(x, [axis for axis in range(x.ndim) if x.shape[axis] > 1])[-1]
        longest = most if fastest in reduced else max(1, most // min(x.size // length, _FEWEST_COLUMNS))
    return _in_blocks(backend, x, _others(x, reduced), reduced, most, longest, norms_of, p, dtype)


def extreme_sums(backend: Backend[Array], x: Array, axes: List[int], ord: float, dtype: np.dtype) -> Array:
    """Return the largest or smallest sum of magnitudes in a column (order 1, -1) or a row (inf, -inf)."""
    x = x.transpose(_others(x, axes) + (axes if abs(ord) == 1 else axes[::-1]))
    extreme, wide = math.copysign(math.inf, ord), total_dtype(dtype)

    def norms_of(x: Array, dtype: np.dtype) -> Array:
        sums = vector_norms(backend, x, [x.ndim - 2], 1.0, wide)
        return backend.norms(backend.reshape(sums, (sums.size // x.shape[-1], x.shape[-1], 1)), extreme, dtype)

    most = _block_bytes(x) // (2 * wide.itemsize)
    if x.size <= most:
        return norms_of(x, dtype)
    return _in_blocks(
        backend, x, list(range(x.ndim - 2)), range(x.ndim - 1, x.ndim), most, most, norms_of, extreme, dtype
    )


def singular_norms(backend: Backend[Array], x: Array, axes: List[int], p: float, dtype: np.dtype) -> Array:
    x = x.transpose(_others(x, axes) + axes)
    elements = product(x.shape[-2:])

    def norms_of(x: Array, dtype: np.dtype) -> Array:
        return backend.singular_norms(backend.reshape(native(x), (x.size // elements, *x.shape[-2:])), p, dtype)

    # The solvers work on a few copies in double precision.
    most = _block_bytes(x) // (32 * elements)
    return _in_blocks(backend, x, list(range(x.ndim - 2)), range(0), most, 1, norms_of, p, dtype)


def _others(x: Array, axes: Sequence[int]) -> List[int]:
    return [axis for axis in range(x.ndim) if axis not in axes]


def _block_bytes(x: Array) -> int:
    """Return the size of a block. On a GPU each costs launches, so it is as large as the bound on memory allows."""
    return BUDGET.block_bytes if isinstance(x, np.ndarray) else max(BUDGET.block_bytes, stored_bytes(x))


def _in_blocks(
    backend: Backend[Array], x: Array, kept: List[int], reduced: range, most: int, longest: int,
    norms_of: NormsOf, p: float, dtype: np.dtype,
) -> Array:  # fmt: skip
    """Return ``norms_of`` all of ``x``, from blocks of up to ``most`` positions along the kept and the reduced axes.

    Up to ``longest`` of those lie along the reduced axes. The norm of order ``p`` joins the results along them.
    """

    def norms_by_parts(x: Array, dtype: np.dtype) -> Array:
        shape = tuple([x.shape[axis] for axis in reduced])
        if product(shape) <= longest:
            return norms_of(x, dtype)
        wide = total_dtype(dtype)
        cuts = blocks(shape, max(longest, product(shape) // _PARTS))
        parts = [norms_by_parts(_part(x, reduced, block), wide) for block in cuts]
        joined = backend.concatenate([backend.reshape(part, (1, part.size)) for part in parts], 0, wide)
        return backend.norms(joined[None], p or 1.0, dtype)  # order 0 counts, and counts add up

    shape = tuple([x.shape[axis] for axis in kept])
    at_once = max(1, most // min(longest, product([x.shape[axis] for axis in reduced])))
    if product(shape) <= at_once:
        return norms_by_parts(x, dtype)
    result = backend.zeros(shape, dtype)
    for block in blocks(shape, at_once):
        backend.assign(
            [result[block]], [backend.reshape(norms_by_parts(_part(x, kept, block), dtype), shape_of(block))]
        )
    return result


def _part(x: Array, axes: Sequence[int], block: Block) -> Array:
    cuts = dict(zip(axes, block))
    return x[tuple([cuts.get(axis, slice(None)) for axis in range(x.ndim)])]
