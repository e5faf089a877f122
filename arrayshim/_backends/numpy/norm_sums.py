"""Adds the terms of norms in the order of ``_backends/norms.py``, a tile at a time, so that they stay in the cache."""

import functools
from typing import Callable, Iterator, List, Tuple, Union

import numpy as np

from ..._base.budget import BUDGET
from ..._base.dtypes import real_dtype, total_dtype
from ..norms import BLOCK, LANES, PIECE, RUN, first_half

Step = Callable[[np.ndarray], np.ndarray]

_SHORTEST_ROW = 24  # along which NumPy is quick to reduce
_ROWS_PER_CALL = 32  # that it reduces in the time that one call takes


class Flattened:
    """An array of any layout as one vector in C order, of which a slice is copied when it is taken."""

    def __init__(self, x: np.ndarray) -> None:
        self._x, self.dtype, self.size, self.shape = x, x.dtype, x.size, (x.size,)

    def __getitem__(self, key: Tuple[object, slice]) -> np.ndarray:
        start, stop, _ = key[1].indices(self.size)
        result = np.empty(stop - start, self.dtype)
        _copy_flat(self._x, start, result)
        return result


Vectors = Union[np.ndarray, Flattened]  # along the last axis


def _copy_flat(x: np.ndarray, start: int, out: np.ndarray) -> None:
    """Fill a vector with the elements from a flat position on."""
    row = x.size // len(x)
    while len(out):
        at, offset = divmod(start, row)
        if offset or len(out) < row:
            count = min(row - offset, len(out))
            _copy_flat(x[at], offset, out[:count])
        else:
            count = len(out) // row * row
            out[:count].reshape(-1, *x.shape[1:])[...] = x[at : at + count // row]
        start, out = start + count, out[count:]


def tiles(vectors: Vectors, start: int, stop: int) -> Iterator[np.ndarray]:
    """Cut a stretch of the vectors into tiles of whole pieces."""
    step = max(1, BUDGET.tile_elements * vectors.shape[-1] // (vectors.size * PIECE)) * PIECE
    return (vectors[..., first : min(first + step, stop)] for first in range(start, stop, step))


def are_many_and_short(x: np.ndarray) -> bool:
    """Return whether a call for each position of the last axis beats one call that reduces it."""
    length = x.shape[-1]
    return length < _SHORTEST_ROW and x.size > _ROWS_PER_CALL * length * length


def sum_piece(terms: np.ndarray) -> np.ndarray:
    """Return the sums along the last axis, which has up to ``PIECE`` terms."""
    is_along_memory = terms.strides[-1] == terms.itemsize and (terms.ndim == 1 or not are_many_and_short(terms))
    return np.add.reduce(terms, -1) if is_along_memory and _NUMPY_HAS_OUR_ORDER else _sum_step_by_step(terms)


def add_up(vectors: Vectors, terms_of: Step, terms_each: int = 1, sum_piece: Step = sum_piece) -> np.ndarray:
    """Return the sum of each vector's terms. ``terms_of`` makes them of a tile: ``terms_each`` for an element."""
    length, run = vectors.shape[-1], RUN // terms_each
    if length * terms_each <= PIECE:
        return sum_piece(terms_of(vectors[..., :]))

    def sum_pieces(tile: np.ndarray) -> List[np.ndarray]:
        terms = terms_of(tile)
        whole = terms.shape[-1] // PIECE * PIECE
        sums = [sum_piece(terms[..., :whole].reshape(terms.shape[:-1] + (-1, PIECE)))] if whole else []
        return sums if whole == terms.shape[-1] else [*sums, sum_piece(terms[..., None, whole:])]

    def sum_run(start: int) -> np.ndarray:
        pieces = [sums for tile in tiles(vectors, start, min(start + run, length)) for sums in sum_pieces(tile)]
        return sum_runs(pieces[0] if len(pieces) == 1 else np.concatenate(pieces, -1))[..., 0][()]

    if length <= run:
        return sum_run(0)
    runs = np.empty((*vectors.shape[:-1], -(-length // run)), real_dtype(total_dtype(vectors.dtype)))
    for at in range(runs.shape[-1]):
        runs[..., at] = sum_run(at * run)
    return join_runs(runs)


def sum_runs(pieces: np.ndarray) -> np.ndarray:
    """Return the sums of the runs along the last axis, given those of their pieces."""
    count = RUN // PIECE
    if pieces.shape[-1] <= count:
        return np.add.accumulate(pieces, -1)[..., -1:]
    return np.concatenate([sum_runs(pieces[..., at : at + count]) for at in range(0, pieces.shape[-1], count)], -1)


def join_runs(runs: np.ndarray) -> np.ndarray:
    """Return the sums along the last axis, given those of the runs."""
    return add_up(runs, np.asarray)


def _sum_step_by_step(terms: np.ndarray) -> np.ndarray:
    """Do ``sum_piece`` in any layout."""
    others, length = terms.shape[:-1], terms.shape[-1]
    if length > BLOCK:
        half = first_half(length)
        if 2 * half < length:
            return _sum_step_by_step(terms[..., :half]) + _sum_step_by_step(terms[..., half:])
        halves = _sum_step_by_step(terms.reshape(*others, 2, half))
        return halves[..., 0] + halves[..., 1]
    whole = length // LANES * LANES
    parts = [terms[..., at] for at in range(whole, length)]
    if whole:
        lanes = np.add.reduce(terms[..., :whole].reshape(*others, -1, LANES), -2)  # in turn, as it is an outer axis
        while lanes.shape[-1] > 1:
            lanes = lanes[..., ::2] + lanes[..., 1::2]
        parts.insert(0, lanes[..., 0])
    return functools.reduce(np.add, parts)[()]


def _has_our_order() -> bool:
    """Return whether ``numpy.add.reduce`` adds as it has since 1.9, which NumPy does not promise."""
    terms = np.sqrt(np.arange(24 * 203.0) * 7919 % 1009).reshape(24, -1)
    return np.add.reduce(terms, -1).tolist() == _sum_step_by_step(terms).tolist()


_NUMPY_HAS_OUR_ORDER = _has_our_order()
