"""Checks Dask's arrays, and maps ops over their chunks. Dask is imported only once the program has passed one."""

import functools
import math
import operator
from typing import Any, Callable, Dict, List, Sequence, Tuple

import numpy as np

from .._base.dtypes import real_dtype, total_dtype
from .._base.geometry import Shape, product
from .host_data import as_host_array
from .kinds import kind_of

_JOINED_AT_ONCE = 4  # along each axis


def checked_sample(op: str, name: str, x: Any) -> np.ndarray:
    """An empty host array of x's dtype and rank, on which the op's own checks can run."""
    kind_of(op, f"each chunk of {name}", getattr(x, "_meta", x))  # refuses masked and sparse ones
    return as_host_array(op, name, np.zeros((0,) * x.ndim, x.dtype))


def check_chunks_are_known(op: str, name: str, extents: Sequence[float]) -> None:
    if any(map(math.isnan, extents)):
        raise ValueError(f"{op}: {name} has chunks of unknown size. Call its .compute_chunk_sizes() first.")


def meta_like(x: Any, ndim: int, dtype: np.dtype) -> Any:
    """Given this, Dask calls no function to learn what a result's chunks will be."""
    from dask.array.utils import meta_from_array

    return np.empty_like(meta_from_array(x, ndim), dtype)  # a cast from complex would warn


def like_a_chunk(x: Any) -> Any:
    """Return an array that stands for the largest chunk, and takes no memory."""
    if not isinstance(x._meta, np.ndarray):
        return x._meta
    return np.broadcast_to(np.zeros((), x.dtype), np.nan_to_num(x.chunksize).astype(int))


def lazy_norm(
    norms_of_chunk: Callable[..., Any], x: Any, axes: List[int], p: float, dtype: np.dtype, keepdims: bool
) -> Any:
    """The norm of the chunks' norms, which are wide enough to neither overflow nor add an error that counts."""
    wide = total_dtype(dtype)
    while True:
        is_last = all(x.numblocks[axis] == 1 for axis in axes)
        chunks = [(1,) * len(cuts) if axis in axes else cuts for axis, cuts in enumerate(x.chunks)]
        own = dtype if is_last else wide
        norms_of = functools.partial(norms_of_chunk, axes, p, own)
        x = x.map_blocks(norms_of, token="norm", chunks=chunks, meta=meta_like(x, x.ndim, own))
        if is_last:
            return x if keepdims else x[tuple([0 if axis in axes else slice(None) for axis in range(x.ndim)])]
        x, p = x.rechunk(dict.fromkeys(axes, _JOINED_AT_ONCE), method="tasks"), p or 1.0  # counts add up


def lazy_eigh(op: str, solve: Callable[[Any, Shape], Any], a: Any, dtype: np.dtype) -> Tuple[Any, Any]:
    """``solve`` takes a stack, and the position of its first matrix in ``a``."""
    if not any(a.shape):  # Dask leaves such an array's chunks as they are
        a = a.blocks[(0,) * a.ndim]
    if a.numblocks[-2:] != (1, 1):  # with fewer matrices in a chunk, so that it grows no more than it must
        most_bytes = max(product(a.chunksize), product(a.shape[-2:])) * a.dtype.itemsize
        cuts = ["auto" if a.size else -1] * (a.ndim - 2) + [-1, -1]
        a = a.rechunk(cuts, block_size_limit=max(most_bytes, 1), method="tasks")
    of_vectors, of_values = meta_like(a, a.ndim, dtype), meta_like(a, a.ndim, real_dtype(dtype))
    pairs = a.map_blocks(functools.partial(_solve_chunk, solve), token=op, meta=of_vectors)
    # To drop an axis, Dask would join the chunks along it, and these are pairs. So the eigenvalues begin as columns.
    values = pairs.map_blocks(_values_as_columns, token="eigenvalues", chunks=(*a.chunks[:-1], (1,)), meta=of_values)
    return values[..., 0], pairs.map_blocks(operator.itemgetter(1), token="eigenvectors", meta=of_vectors)


def _values_as_columns(pair: Tuple[Any, Any]) -> Any:
    return pair[0][..., None]


def _solve_chunk(solve: Callable[[Any, Shape], Any], chunk: Any, block_info: Dict[Any, Any]) -> Any:
    return tuple(solve(chunk, tuple([start for start, _ in block_info[0]["array-location"][:-2]])))
