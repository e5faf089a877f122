"""Caches what an op decides from its arguments' dtypes, layouts and options.

A planner is given forms and options, and never an array. So its plan fits every call that has the same key, whatever
the number of rows. It raises for what no such call can do; an error is not cached.
"""

import functools
from typing import Callable, Hashable, NamedTuple, Tuple, TypeVar, cast

import numpy as np

from .._backends.gpu.view import View
from .._backends.interface import Array
from .._base.geometry import Shape

Plan = TypeVar("Plan")
FormKey = Tuple[np.dtype, int, Shape, int]  # the fields of a ``Form``, which take less time to put in a plain tuple

MOST_PLANS = 512  # of each planner. The least recently used goes first
# NumPy's own bits for the first three, which are part of its binary interface.
_CONTIGUOUS, _OWNS_DATA, _ALIGNED, _ON_DEVICE = 0x1, 0x4, 0x100, 0x2
_NUMPYS_FLAGS = _CONTIGUOUS | _OWNS_DATA | _ALIGNED
_PLAIN_OPTIONS = frozenset([type(None), bool, int, float, str])


class Form(NamedTuple):
    """All that a planner knows of a working array."""

    dtype: np.dtype
    ndim: int
    row_shape: Shape  # of every axis but the first
    flags: int

    @property
    def is_contiguous(self) -> bool:
        return bool(self.flags & _CONTIGUOUS)

    @property
    def is_aligned(self) -> bool:
        return bool(self.flags & _ALIGNED)

    @property
    def is_plain(self) -> bool:
        """Return whether it is C-contiguous, aligned and in native byte order."""
        return self.is_contiguous and self.is_aligned and self.dtype.isnative

    @property
    def is_on_device(self) -> bool:
        return bool(self.flags & _ON_DEVICE)

    @property
    def owns_data(self) -> bool:
        """Return whether it is known to share no memory with any other array of which this is true."""
        return bool(self.flags & _OWNS_DATA)


def form_of(x: Array) -> FormKey:
    """Return a working array's part of a key. The planner gets it as a ``Form``."""
    if type(x) is View:
        return x.dtype, x.ndim, x.shape[1:], _ON_DEVICE + x.is_contiguous + _ALIGNED * x.is_aligned
    return x.dtype, x.ndim, x.shape[1:], x.flags.num & _NUMPYS_FLAGS


def layout_of(x: Array) -> FormKey:
    """Return ``form_of`` with no ``row_shape``, for a plan that fits whatever the extents."""
    if type(x) is View:
        return x.dtype, x.ndim, (), _ON_DEVICE + x.is_contiguous + _ALIGNED * x.is_aligned
    return x.dtype, x.ndim, (), x.flags.num & _NUMPYS_FLAGS


def option_of(value: object) -> Hashable:
    """Return a user's option as part of a key. The planner gets the value itself.

    Other objects may be unhashable, may change, or may equal a valid value, as ``(0, 1.0)`` equals ``(0, 1)``.
    """
    if type(value) in _PLAIN_OPTIONS or isinstance(value, np.number):
        return value
    return value if type(value) is tuple and set(map(type, value)) <= {int} else _Unmatched(value)


class _Unmatched:
    """An option under which no later call finds a plan."""

    def __init__(self, value: object) -> None:
        self.value = value


def planned(planner: Callable[..., Plan]) -> Callable[..., Plan]:
    """Cache a planner, whose arguments come from ``form_of``, from ``option_of``, or from our own constants."""

    @functools.lru_cache(maxsize=MOST_PLANS, typed=True)
    @functools.wraps(planner)
    def plan(*key: object) -> Plan:
        return planner(*map(_argument_for, key))

    return cast(Callable[..., Plan], plan)


def _argument_for(part: object) -> object:
    if type(part) is tuple and part and isinstance(part[0], np.dtype):
        return Form(*part)
    return part.value if isinstance(part, _Unmatched) else part
