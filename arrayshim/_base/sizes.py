"""The limits on what one call may ask for. They are the same on every backend, and far above any real job.

A few bytes, such as one id, a range or a broadcast array, can ask for terabytes. Without a limit that ends in a bare
``MemoryError``, in the system killing the process, or in a loop that no signal ends.
"""

from typing import Any, Sequence

from .geometry import span

MOST_ELEMENTS = 2**38  # a terabyte of float32
MOST_IN_RANGE = 2**32
MOST_DIMENSIONS = 32  # of nested lists, as in NumPy 1
IN_PARTS = "Pass a part of it at a time."


def check_size(op: str, cause: str, shape: Sequence[int], way_out: str) -> None:
    """Raise ValueError if an array of this shape is past the limit. ``cause`` names the argument that asks for it."""
    size = 1
    for extent in shape:
        size *= extent or 1  # work and scratch memory may go by the other axes of an empty array
    if size > MOST_ELEMENTS:
        raise ValueError(
            f"{op}: {cause} would make an array of shape {tuple(shape)}, which is too big for memory: "
            f"past the limit of {MOST_ELEMENTS:,} elements. {way_out}"
        )


def check_broadcast_size(op: str, name: str, x: Any) -> None:
    """Raise ValueError if an argument is past the limit only by repeating what it stores. A mapped file has none."""
    if x.size > MOST_ELEMENTS:
        low, high = span(x)
        if high - low < x.size * x.dtype.itemsize:
            check_size(op, f"the repeated elements of {name}", x.shape, IN_PARTS)


def check_depth(op: str, name: str, items: Any, outer: Sequence[Any]) -> None:
    """Raise ValueError if a list, which lies inside the ``outer`` ones, is one of them or is too deep."""
    if len(outer) >= MOST_DIMENSIONS or id(items) in map(id, outer):
        raise ValueError(
            f"{op}: {name} is nested past the limit of {MOST_DIMENSIONS} dimensions. "
            "Look for a list that holds itself, or pass an array."
        )


def checked_length(op: str, name: str, items: Sequence[Any]) -> int:
    """Return the length of a list or a range, or raise ValueError for a range that is past the limit."""
    if type(items) is range and items[MOST_IN_RANGE:]:  # len() would overflow
        raise ValueError(
            f"{op}: {name} holds {items}, which is past the limit of {MOST_IN_RANGE:,} numbers in a range. "
            "Check its bounds; if they are meant, pass an array from numpy.arange."
        )
    return len(items)
