"""Making, casting and joining host arrays."""

import functools
from typing import Any, Sequence, Tuple

import numpy as np

from ..._base.budget import BUDGET
from ..._base.dtypes import native_dtype
from ..._base.geometry import blocks, unbroadcast
from ..interface import Shape

_WRITEABLE = 0x400  # NPY_ARRAY_WRITEABLE, which is part of NumPy's binary interface
_CARRAY = _WRITEABLE | 0x101  # and aligned, and C-contiguous
_WARNS_ON_WRITE = 1 << 31  # private to NumPy: if it moves, the user sees that warning


def unchanged(x: np.ndarray) -> np.ndarray:
    return x


def empty(shape: Shape, dtype: np.dtype) -> np.ndarray:
    return np.empty(shape, dtype)


def zeros(shape: Shape, dtype: np.dtype) -> np.ndarray:
    return np.zeros(shape, dtype)


def reshape(x: np.ndarray, shape: Shape) -> np.ndarray:
    return x.reshape(shape)


def broadcast(x: np.ndarray, shape: Shape) -> np.ndarray:
    return x if x.shape == shape else np.broadcast_to(x, shape)


@functools.lru_cache(maxsize=None)
def integer_limits(dtype: np.dtype) -> Tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def to_native(x: np.ndarray) -> np.ndarray:
    """In native byte order and aligned. Of a broadcast array, only what it stores is copied."""
    if x.dtype.isnative and x.flags.aligned:
        return x
    return broadcast(unbroadcast(x).astype(native_dtype(x.dtype)), x.shape)


def is_writable(x: np.ndarray) -> bool:
    """For a result of ``numpy.broadcast_arrays``, each named flag that implies this one would warn."""
    return bool(x.flags.num & _WRITEABLE)


def is_carray(x: np.ndarray) -> bool:
    """Return whether it is aligned, C-contiguous, and writable with no warning."""
    return x.flags.num & (_CARRAY | _WARNS_ON_WRITE) == _CARRAY


def without_write_warning(x: np.ndarray) -> np.ndarray:
    """For a writable array. A result of ``numpy.broadcast_arrays`` warns when written."""
    if x.flags.num & _WARNS_ON_WRITE:
        x = x.view()
        x.flags.writeable = True
    return x


def copy(x: np.ndarray, dtype: np.dtype, saturate: bool = False) -> np.ndarray:
    if x.dtype.kind == "f" and dtype.kind in "iu" and x.size:
        result = np.empty(x.shape, dtype)
        for block in blocks(x.shape, BUDGET.tile_elements // 2):
            _saturate_floats(x[(*block, Ellipsis)], result[(*block, Ellipsis)])
        return result
    if saturate and x.dtype.kind in "iu" and dtype.kind in "biu":
        (low, high), (own_low, own_high) = integer_limits(dtype), integer_limits(x.dtype)
        x = np.asarray(x.clip(x.dtype.type(max(low, own_low)), x.dtype.type(min(high, own_high))))
    return x.astype(dtype, order="C")


@functools.lru_cache(maxsize=None)
def saturation_bounds(source: np.dtype, target: np.dtype) -> Tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest float that truncate into the target's range; and the target's largest integer."""
    low, high = integer_limits(target)
    ceiling = np.nextafter(source.type(float(high + 1)), source.type(0))
    return np.array([low, ceiling], source), np.array([high], target)


def _saturate_floats(x: np.ndarray, result: np.ndarray) -> None:
    """NumPy leaves a cast out of range to the processor."""
    x = x.astype(np.promote_types(x.dtype, np.float32), order="C", copy=False).ravel()
    bounds, largest = saturation_bounds(x.dtype, result.dtype)
    floor, ceiling = bounds[0], bounds[1]
    peak, clipped = x[x.argmax()], x  # it is NaN if any element is
    if not (peak <= ceiling and x[x.argmin()] >= floor):
        floors, ceilings = _repeated_bounds(x.dtype, result.dtype, BUDGET.tile_elements // 2)
        clipped = np.maximum(x, floors[: len(x)])
        if not peak <= ceiling:
            np.minimum(clipped, ceilings[: len(x)], out=clipped)
        if peak != peak:
            clipped[x != x] = 0
    result[...] = clipped.reshape(result.shape)
    if not peak <= ceiling and int(ceiling) < largest.item():
        result[(x > ceiling).reshape(result.shape)] = largest[0]


@functools.lru_cache(maxsize=2)
def _repeated_bounds(source: np.dtype, target: np.dtype, count: int) -> Tuple[np.ndarray, ...]:
    """Against a scalar, ``maximum`` takes five times as long."""
    return tuple(saturation_bounds(source, target)[0][:, None].repeat(count, 1))


def assign(targets: Sequence[np.ndarray], sources: Sequence[np.ndarray]) -> None:
    for target, source in zip(targets, sources):
        target[...] = source if source.dtype == target.dtype else copy(source, target.dtype)


def concatenate(members: Sequence[np.ndarray], pad: int, dtype: np.dtype) -> np.ndarray:
    return join([member if member.dtype == dtype else copy(member, dtype) for member in members], pad, dtype)


def join(members: Sequence[np.ndarray], pad: int, pad_dtype: np.dtype, **options: Any) -> np.ndarray:
    if pad:
        padded = [np.zeros((pad,) + members[0].shape[1:], pad_dtype)] * (2 * len(members) + 1)
        padded[1::2] = members
        members = padded
    return np.ascontiguousarray(np.concatenate(members, **options))
