"""Brings a non-empty array to the form that the primitives for norms take. What must be copied is copied in blocks.

Each function gives the norms in the C order of the axes that are kept, in any shape.
"""

import math
from typing import Any, Callable, List

import numpy as np

from .._backends.interface import Backend
from .._backends.numpy import NUMPY
from .._base.dtypes import real_dtype
from .._base.geometry import Block, blocks, is_three_axes, product, shape_of, slowest_first, stored_bytes
from .._core.call import native
from ._moduli import moduli_may_leave_range, retake_extreme_norms

NormsOf = Callable[[Any, np.dtype], Any]

_BLOCK_BYTES = 1 << 22
_FEWEST_COLUMNS = 4096  # read together, where the vectors are columns
_PARTS = 16  # of a long vector, whose norms give its own


def vector_norms(backend: Backend[Any], x: Any, axes: List[int], p: float, dtype: np.dtype) -> Any:
    """Over all of ``axes`` at once, which are walked in memory order."""
    first = min(axes) if axes else 0
    stop = first + len(axes)
    if len(axes) > 1:
        x = x.transpose([*range(first), *slowest_first(x, axes), *_others(x, axes)[first:]])

    def norms_of(x: Any, dtype: np.dtype) -> Any:
        outer, inner = product(x.shape[:first]), product(x.shape[stop:])
        stack = backend.reshape(native(x), (outer, x.size // (outer * inner), inner))
        return _middle_axis_norms(backend, stack, p, dtype)

    most = _block_bytes(x) // x.dtype.itemsize
    if x.size <= most or _needs_no_copy(x, first, stop):
        return norms_of(x, dtype)
    length, reduced = product(x.shape[first:stop]), range(first, stop)
    fastest = slowest_first(x, [axis for axis in range(x.ndim) if x.shape[axis] > 1])[-1]
    longest = most if fastest in reduced else most // min(x.size // length, _FEWEST_COLUMNS)
    if length > longest and isinstance(x, np.ndarray):  # the norms of parts stay in float64, where backends differ
        backend = NUMPY
    return _in_blocks(backend, x, _others(x, reduced), reduced, most, longest, norms_of, p, dtype)


def extreme_sums(backend: Backend[Any], x: Any, axes: List[int], ord: float, dtype: np.dtype) -> Any:
    """The largest or smallest sum of magnitudes in a column (order 1, -1) or a row (inf, -inf)."""
    x = x.transpose(_others(x, axes) + (axes if abs(ord) == 1 else axes[::-1]))
    extreme, wide = math.copysign(math.inf, ord), np.promote_types(dtype, np.float64)

    def norms_of(x: Any, dtype: np.dtype) -> Any:
        sums = vector_norms(backend, x, [x.ndim - 2], 1.0, wide)
        return backend.norms(backend.reshape(sums, (sums.size // x.shape[-1], x.shape[-1], 1)), extreme, dtype)

    most = _block_bytes(x) // (2 * wide.itemsize)
    if x.size <= most:
        return norms_of(x, dtype)
    return _in_blocks(
        backend, x, list(range(x.ndim - 2)), range(x.ndim - 1, x.ndim), most, most, norms_of, extreme, dtype
    )


def singular_norms(backend: Backend[Any], x: Any, axes: List[int], p: float, dtype: np.dtype) -> Any:
    x = x.transpose(_others(x, axes) + axes)
    elements = product(x.shape[-2:])

    def norms_of(x: Any, dtype: np.dtype) -> Any:
        return backend.singular_norms(backend.reshape(native(x), (x.size // elements, *x.shape[-2:])), p, dtype)

    # The solvers work on a few copies in double precision.
    most = _block_bytes(x) // (32 * elements)
    return _in_blocks(backend, x, list(range(x.ndim - 2)), range(0), most, 1, norms_of, p, dtype)


def _others(x: Any, axes: Any) -> List[int]:
    return [axis for axis in range(x.ndim) if axis not in axes]


def _block_bytes(x: Any) -> int:
    """On a GPU each block costs launches, so blocks are as large as the bound on scratch memory allows."""
    return _BLOCK_BYTES if isinstance(x, np.ndarray) else max(_BLOCK_BYTES, stored_bytes(x))


def _needs_no_copy(x: Any, first: int, stop: int) -> bool:
    """A broadcast array is left out too: the norms of its pieces may take more memory than it does."""
    return (
        (not isinstance(x, np.ndarray) or (x.dtype.isnative and x.flags.aligned))
        and stored_bytes(x) == x.size * x.dtype.itemsize
        and is_three_axes(x, first, stop)
    )


def _middle_axis_norms(backend: Backend[Any], x: Any, p: float, dtype: np.dtype) -> Any:
    result = backend.norms(x, p, dtype)
    if moduli_may_leave_range(x.dtype, p):
        norms = backend.download(result)
        if retake_extreme_norms(norms, backend, x, p, lambda x: backend.download(backend.norms(x, p, dtype))):
            return backend.upload(norms)
    return result


def _in_blocks(
    backend: Backend[Any], x: Any, kept: List[int], reduced: range, most: int, longest: int,
    norms_of: NormsOf, p: float, dtype: np.dtype,
) -> Any:  # fmt: skip
    """``norms_of`` all of ``x``, from blocks of up to ``most`` positions along the kept and the reduced axes.

    Up to ``longest`` of those lie along the reduced axes. The norm of order ``p`` joins the results along them.
    """

    def norms_by_parts(x: Any, dtype: np.dtype) -> Any:
        shape = tuple([x.shape[axis] for axis in reduced])
        if product(shape) <= longest:
            return norms_of(x, dtype)
        wide = real_dtype(np.promote_types(dtype, np.float64))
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


def _part(x: Any, axes: Any, block: Block) -> Any:
    cuts = dict(zip(axes, block))
    return x[tuple([cuts.get(axis, slice(None)) for axis in range(x.ndim)])]
