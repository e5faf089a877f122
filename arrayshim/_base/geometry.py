"""Arithmetic on shapes, strides and addresses, for host and device arrays alike. No element is ever read."""

import ctypes
import functools
import itertools
import math
import operator
import sys
from typing import Any, Iterable, Iterator, List, Optional, Sequence, Tuple

import numpy as np

Shape = Tuple[int, ...]
Block = Tuple[Any, ...]  # a slice for each axis

# An array's address is the field after its object's header, where NumPy's C interface reads it too. Asking for it
# takes five times as long.
_HEADER, _word_at = object.__basicsize__, ctypes.c_size_t.from_address
_SAMPLE = np.zeros(2)[1:]  # a view, whose data is not where its memory begins
_CAN_READ_ADDRESSES = (
    sys.implementation.name == "cpython" and _word_at(id(_SAMPLE) + _HEADER).value == _SAMPLE.ctypes.data
)


def product(extents: Iterable[int]) -> int:
    total = 1
    for extent in extents:
        total *= extent
    return total


@functools.lru_cache(maxsize=256)
def c_strides(shape: Shape, itemsize: int) -> Shape:
    strides = []
    for extent in reversed(shape):
        strides.append(itemsize)
        itemsize *= max(extent, 1)
    return tuple(reversed(strides))


def merged_axes(shape: Shape, *strides: Shape) -> List[List[int]]:
    """The fewest axes that walk arrays with these strides in C order: [extent, each stride], innermost first."""
    axes: List[List[int]] = []
    for extent, *steps in reversed(list(zip(shape, *strides))):
        if extent == 1:
            continue
        if axes and steps == [axes[-1][0] * step for step in axes[-1][1:]]:
            axes[-1][0] *= extent
        else:
            axes.append([extent, *steps])
    return axes or [[1] + [0] * len(strides)]


def reshaped_strides(shape: Shape, strides: Shape, new_shape: Shape) -> Optional[Shape]:
    """The strides of a reshaped view of a non-empty array, or None if it takes a copy."""
    if new_shape == shape:
        return strides
    axes = iter(merged_axes(shape, strides))
    left, stride = next(axes)
    new_strides = []
    for extent in reversed(new_shape):
        if left == 1 and extent > 1:
            left, stride = next(axes)
        if left % extent:
            return None
        new_strides.append(stride)
        left, stride = left // extent, stride * extent
    return tuple(reversed(new_strides))


def broadcast_shape(shapes: Sequence[Shape]) -> Optional[Shape]:
    """The shape that all broadcast to, or None."""
    result = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        extents = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        if len(extents) > 1:
            return None
        result.append(extents.pop() if extents else 1)
    return tuple(result)


def slowest_first(x: Any, axes: Iterable[int]) -> List[int]:
    """The axes in the order in which memory holds them."""
    return sorted(axes, key=lambda axis: -abs(x.strides[axis]))


def are_one_axis(x: Any, axes: Sequence[int]) -> bool:
    """Whether a view can merge these axes, in this order."""
    if len(axes) < 2:
        return True
    pairs = [(x.shape[axis], x.strides[axis]) for axis in axes if x.shape[axis] > 1]
    return all(stride == inner_extent * inner for (_, stride), (inner_extent, inner) in zip(pairs, pairs[1:]))


def is_three_axes(x: Any, first: int, stop: int) -> bool:
    """Whether a view can merge the axes from ``first`` to ``stop``, those before them, and those after."""
    return (
        are_one_axis(x, range(first)) and are_one_axis(x, range(first, stop)) and are_one_axis(x, range(stop, x.ndim))
    )


def unbroadcast(x: Any, from_axis: int = 0) -> Any:
    """The view of what an array stores: each axis along which it repeats is cut to one element."""
    if 0 not in x.strides[from_axis:]:
        return x
    return x[tuple(slice(None if stride or axis < from_axis else 1) for axis, stride in enumerate(x.strides))]


def stored_bytes(x: Any) -> int:
    return unbroadcast(x).size * x.dtype.itemsize


def blocks(shape: Shape, most: int) -> Iterator[Block]:
    """Cuts a non-empty shape, in C order, into blocks of up to ``most`` elements, or of one."""
    if product(shape) <= most:
        yield tuple([slice(0, extent) for extent in shape])
        return
    whole, size = len(shape), 1  # the axes from ``whole`` on are not cut
    while whole and size * shape[whole - 1] <= max(most, 1):
        whole -= 1
        size *= shape[whole]
    steps = [1] * (whole - 1) + [max(most // size, 1)] * (whole > 0) + list(shape[whole:])
    for starts in itertools.product(*(range(0, extent, step) for extent, step in zip(shape, steps))):
        yield tuple([slice(start, min(start + step, extent)) for start, step, extent in zip(starts, steps, shape)])


def shape_of(block: Block) -> Shape:
    return tuple([each.stop - each.start for each in block])


def position_in(shape: Shape, flat_position: int) -> Shape:
    return tuple(map(int, np.unravel_index(flat_position, shape))) if shape else ()


def address_of(x: Any) -> int:
    """Return the address of an array's first element."""
    if not isinstance(x, np.ndarray):
        return x.address
    # Up to NumPy 1.19, the array interface would warn for a result of ``broadcast_arrays``.
    return _word_at(id(x) + _HEADER).value if _CAN_READ_ADDRESSES else x.ctypes.data


def addresses_of(arrays: Sequence[np.ndarray]) -> Iterator[int]:
    """Return the address of each of NumPy's arrays, with no Python code for each."""
    if not _CAN_READ_ADDRESSES:
        return map(address_of, arrays)
    return map(operator.attrgetter("value"), map(_word_at, map(_HEADER.__add__, map(id, arrays))))


def span(x: Any) -> Tuple[int, int]:
    """The lowest address of a non-empty array, and the first one past it."""
    low = high = address_of(x)
    for extent, stride in zip(x.shape, x.strides):
        if stride < 0:
            low += (extent - 1) * stride
        else:
            high += (extent - 1) * stride
    return low, high + x.dtype.itemsize


def is_aligned(x: Any) -> bool:
    alignment = x.dtype.itemsize // (2 if x.dtype.kind == "c" else 1)
    return functools.reduce(operator.or_, x.strides, address_of(x)) % alignment == 0  # which is a power of two


def lattice(x: Any) -> Tuple[int, int, int]:
    """The evenly spaced addresses that hold every element: their step, their count, and x's place among them."""
    step = functools.reduce(math.gcd, (abs(stride) for stride, extent in zip(x.strides, x.shape) if extent > 1))
    low, high = span(x)
    return step, (high - x.dtype.itemsize - low) // step + 1, (address_of(x) - low) // step
