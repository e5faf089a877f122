"""Index arrays and masks, and the checked flat ids that they give."""

from typing import Any, NamedTuple, Sequence, Tuple

import numpy as np

from .._backends.interface import Backend, BadIndex, segment_starts
from .._backends.numpy import NUMPY
from .._base.errors import IndexTypeError
from .._base.geometry import Block, Shape, position_in, shape_of, unbroadcast
from .._base.interruptions import reraise_interruption
from .._base.sizes import check_broadcast_size
from .._core.call import Call, on_host
from .._interop.host_data import cast_python_integers


class IndexArray(NamedTuple):
    array: Any  # integers, on the host or the device, or MaskPositions
    axis: int  # the first axis that it indexes
    size: int  # of that axis; for the positions from a mask, of all the mask's axes


class MaskPositions:
    """The vector of a mask's true positions, made a slice at a time: whole, it may be eight times the mask's size."""

    def __init__(self, backend: Backend[Any], mask: Any) -> None:
        self._backend = NUMPY if isinstance(mask, np.ndarray) else backend
        self._mask = self._backend.reshape(mask, (mask.size,))
        self._counts: np.ndarray
        self._stretch, self._counts = self._backend.count_true(self._mask) if mask.size else (1, np.zeros(0, np.int64))
        self._starts = segment_starts(self._counts)
        self.shape = (int(self._starts[-1]),)

    def __getitem__(self, key: Tuple[slice, Any]) -> Any:
        start, stop, _ = key[0].indices(self.shape[0])
        first, last = (self._starts.searchsorted([start, stop - 1], "right") - 1).tolist()
        counts, skipped = self._counts[first : last + 1], int(self._starts[first])
        positions = self._backend.nonzero(self._mask, first * self._stretch, self._stretch, counts)
        return positions[start - skipped : stop - skipped]


def index_data(call: Call, data: Any) -> Any:
    """Integers or booleans, on the host or the device."""
    try:
        array = call.auxiliary("indices", data)
    except TypeError as error:
        reraise_interruption(error)
        raise IndexTypeError(*error.args) from None
    check_broadcast_size(call.op, "indices", array)
    if array.size == 0 and isinstance(data, (list, tuple, range)):
        return array.astype(np.int64)
    if array.dtype.kind not in "biuO":
        raise IndexTypeError(f"{call.op}: indices must be integers, not {array.dtype}. Cast them to int32 or int64.")
    return array


def checked_ids(op: str, backend: Backend[Any], index: IndexArray) -> Any:
    """The ids of one non-empty array of integers, checked and made in one pass."""
    ids = backend.flat_ids([_in_int64(index.array)], [index.size], True)
    if isinstance(ids, BadIndex):
        raise bad_index(op, backend, index, ids.position)
    return ids


def check_indices(op: str, backend: Backend[Any], indices: Sequence[IndexArray]) -> None:
    """For non-empty arrays."""
    stored = [each._replace(array=unbroadcast(each.array)) for each in indices if not _is_mask(each)]
    bad = stored and backend.first_bad_index([_in_int64(each.array) for each in stored], [each.size for each in stored])
    if bad:
        raise bad_index(op, backend, stored[bad.array], bad.position)


def ids_in_block(backend: Backend[Any], indices: Sequence[IndexArray], block: Block, extents: Shape) -> Any:
    """The ids for one block of checked indices, after an index that runs along each of the leading ``extents``."""
    shape = shape_of(block)
    arrays = [
        np.arange(cut.start, cut.stop).reshape((-1,) + (1,) * (len(block) - axis - 1))
        for axis, cut in enumerate(block[: len(extents)])
    ]
    for index in indices:
        own = zip(block[len(block) - len(index.array.shape) :], index.array.shape)
        arrays.append(_in_int64(index.array[(*(cut if extent > 1 else slice(None) for cut, extent in own), Ellipsis)]))
    if not arrays:
        return backend.zeros((1,), np.dtype(np.int64))
    placed = [backend.upload(unbroadcast(each)) if isinstance(each, np.ndarray) else each for each in arrays]
    sizes = [*extents, *(index.size for index in indices)]
    return backend.flat_ids([backend.broadcast(each, shape) for each in placed], sizes, False)


def out_of_range(op: str, index: int, position: Shape, axis: int, size: int) -> IndexError:
    where = f" at position {position[0] if len(position) == 1 else position}" if position else ""
    valid = f"Use indices from {-size} to {size - 1}." if size else "An empty axis has no valid index."
    return IndexError(f"{op}: index {index}{where} is out of bounds for axis {axis} with size {size}. {valid}")


def _is_mask(index: IndexArray) -> bool:
    return isinstance(index.array, MaskPositions)


def _in_int64(array: Any) -> Any:
    """Integers beyond int64 need only stay out of range."""
    return cast_python_integers(array, np.dtype(np.int64), saturate=True) if array.dtype.kind == "O" else array


def bad_index(op: str, backend: Backend[Any], index: IndexArray, flat_position: int) -> IndexError:
    position = position_in(index.array.shape, flat_position)
    return out_of_range(op, int(on_host(backend, index.array[(*position, Ellipsis)])), position, index.axis, index.size)
