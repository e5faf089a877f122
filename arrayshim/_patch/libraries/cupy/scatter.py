"""``cupy.scatter_add``, which ``cupy.ext`` had too."""

from typing import Any

from .... import ops

__all__ = ["scatter_add"]


def scatter_add(a: Any, slices: Any, value: Any) -> None:
    """Adds ``value`` to ``a[slices]``, in the order of the indices. One that is out of range raises ``IndexError``."""
    if isinstance(slices, list) and not all(isinstance(each, int) for each in slices):
        slices = tuple(slices)  # CuPy 7 read such a list as one index for each axis
    ops.scatter_add(a, slices, value)
