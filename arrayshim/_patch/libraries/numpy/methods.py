"""The methods that NumPy's classes have lost."""

from typing import Any

import numpy as np

_ndarray, _subtract, _greatest, _least = np.ndarray, np.subtract, np.maximum.reduce, np.minimum.reduce


def ptp(self: Any, axis: Any = None, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs or type(self) is not _ndarray:
        return np.ptp(self, axis, *args, **kwargs)
    return _subtract(_greatest(self, axis), _least(self, axis))


def tostring(self: Any, *args: Any, **kwargs: Any) -> bytes:
    return self.tobytes(*args, **kwargs)


def itemset(self: np.ndarray, *args: Any) -> None:
    """Set one element, which is named by a flat position, by a position on each axis, or by being the only one."""
    *index, value = args
    if len(index) == 1 and isinstance(index[0], tuple):
        index = list(index[0])
    plain = self.view(np.ndarray)
    if not index and self.size != 1:
        raise ValueError("itemset needs an index, as the array does not have exactly one element")
    if len(index) <= 1:
        index = list(np.unravel_index(range(self.size)[index[0] if index else 0], self.shape))
    if len(index) != self.ndim:
        raise ValueError(f"itemset needs 1 or {self.ndim} indices, and got {len(index)}")
    is_number = isinstance(value, np.ndarray) and value.size == 1 and self.dtype != object
    plain[tuple(index)] = value.reshape(()) if is_number else value


def newbyteorder(self: np.ndarray, new_order: Any = "S") -> np.ndarray:
    return self.view(self.dtype.newbyteorder(new_order))


def scalar_newbyteorder(self: np.generic, new_order: Any = "S") -> Any:
    return newbyteorder(np.asarray(self), new_order)[()]


def mini(self: Any, axis: Any = None) -> Any:
    return self.min(axis)


def iteritems(self: Any) -> Any:
    return self.items()


def iterkeys(self: Any) -> Any:
    return self.keys()
