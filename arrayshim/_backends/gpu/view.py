"""A strided view of device memory, so that no op depends on what a library's own arrays can do."""

from typing import Any, Callable, NamedTuple, Optional, Sequence

import numpy as np

from ..._base.dtypes import real_dtype
from ..._base.geometry import Shape, c_strides, merged_axes, product, reshaped_strides


class Borrowed(NamedTuple):
    """The owner of a view of another library's memory."""

    keeps_alive: Any
    read_only: bool
    # Given a ``Device`` and any number of sources, it orders the call with their library's work on them, both ways.
    order: Callable[[Any, Sequence[Any]], None]
    source: Any  # that library's array


def borrowed_behind(array: Any) -> Optional[Borrowed]:
    """Return the owner, if an array of CuPy's or Numba's, or the owner of a ``View``, stands for borrowed memory."""
    if type(array) is Borrowed:
        return array
    if not hasattr(array, "gpu_data"):
        return getattr(getattr(getattr(array, "data", array), "mem", None), "borrowed", None)
    while hasattr(array, "gpu_data"):
        array = array.gpu_data.owner
    return array if type(array) is Borrowed else None


class View:
    """Has the attributes and the view-making methods of a NumPy array that the ops use. Strides are in bytes."""

    __slots__ = ("_is_contiguous", "address", "dtype", "ndim", "owner", "shape", "size", "strides")

    def __init__(
        self, owner: Any, address: int, shape: Shape, dtype: np.dtype, strides: Optional[Shape] = None, size: int = 0,
        is_contiguous: Optional[bool] = None,
    ) -> None:  # fmt: skip
        """The numbers must be Python's, which cannot overflow. ``View.of`` takes another library's."""
        self.owner = owner  # keeps the memory alive
        self.address = address
        self.shape = shape
        self.dtype = dtype
        self.strides = c_strides(shape, dtype.itemsize) if strides is None else strides
        self.ndim = len(shape)
        self.size = size or product(shape)
        self._is_contiguous = strides is None or is_contiguous  # None until it is known

    @classmethod
    def of(cls, owner: Any, address: Any, shape: Sequence[int], dtype: np.dtype, strides: Any) -> "View":
        strides = None if strides is None else tuple(map(int, strides))
        return cls(owner, int(address or 0), tuple(map(int, shape)), dtype, strides)

    @property
    def is_contiguous(self) -> bool:
        if self._is_contiguous is None:
            self._is_contiguous = (
                self.size <= 1
                or self.strides == c_strides(self.shape, self.dtype.itemsize)
                or merged_axes(self.shape, self.strides) == [[self.size, self.dtype.itemsize]]
            )
        return self._is_contiguous

    @property
    def is_aligned(self) -> bool:
        offsets = self.address
        for stride in self.strides:
            offsets |= stride
        return offsets % (self.dtype.itemsize >> (self.dtype.kind == "c")) == 0

    @property
    def real(self) -> "View":
        return View(self.owner, self.address, self.shape, real_dtype(self.dtype), self.strides)

    @property
    def imag(self) -> "View":
        return View(
            self.owner, self.address + self.dtype.itemsize // 2, self.shape, real_dtype(self.dtype), self.strides
        )

    def as_reals(self) -> "View":
        """Complex numbers get a last axis for their two parts."""
        if self.dtype.kind != "c":
            return self
        real = real_dtype(self.dtype)
        return View(self.owner, self.address, self.shape + (2,), real, self.strides + (real.itemsize,))

    def __getitem__(self, key: Any) -> "View":
        """Basic indexing, with integers that are in range. An ellipsis may only come last."""
        address, axis = self.address, 0
        shape, strides = [], []
        for item in key if isinstance(key, tuple) else (key,):
            if item is None:
                shape.append(1)
                strides.append(0)
            elif isinstance(item, slice):
                positions = range(self.shape[axis])[item]
                address += positions.start * self.strides[axis] if positions else 0
                shape.append(len(positions))
                strides.append(self.strides[axis] * (positions.step if len(positions) > 1 else 1))
                axis += 1
            elif item is not Ellipsis:
                address += item % self.shape[axis] * self.strides[axis]
                axis += 1
        return View(self.owner, address, (*shape, *self.shape[axis:]), self.dtype, (*strides, *self.strides[axis:]))

    def transpose(self, axes: Sequence[int]) -> "View":
        shape, strides = tuple([self.shape[axis] for axis in axes]), tuple([self.strides[axis] for axis in axes])
        return View(self.owner, self.address, shape, self.dtype, strides)

    def view(self, dtype: np.dtype) -> "View":
        """The bytes of a contiguous array as another dtype."""
        columns = self.shape[-1] * self.dtype.itemsize // dtype.itemsize
        return View(self.owner, self.address, self.shape[:-1] + (columns,), dtype)

    def broadcast(self, shape: Shape) -> "View":
        if shape == self.shape:
            return self
        kept = [stride if extent > 1 else 0 for extent, stride in zip(self.shape, self.strides)]
        return View(self.owner, self.address, shape, self.dtype, (0,) * (len(shape) - self.ndim) + tuple(kept))

    def with_shape(self, shape: Shape) -> "View":
        """``reshaped``, for one that is known to be contiguous."""
        return View(self.owner, self.address, shape, self.dtype, None, self.size)

    def reshaped(self, shape: Shape) -> Optional["View"]:
        """None where it would take a copy."""
        if shape == self.shape and self.strides == c_strides(shape, self.dtype.itemsize):
            return self
        if self.is_contiguous:
            return self.with_shape(shape)
        strides = reshaped_strides(self.shape, self.strides, shape)
        return None if strides is None else View(self.owner, self.address, shape, self.dtype, strides)
