"""Lanes as NumPy vectors. Each function here gives the bits of its compiled namesake in the ``numba`` backend."""

import operator
from typing import Any, Callable

import numpy as np

# One number for each of several problems: a float64 vector, a ``ComplexLanes``, or Numba's type for either. A number
# beside lanes counts for every lane.
Lanes = Any

_EXPONENT_BITS = 0x7FF << 52


class ComplexLanes:
    """Complex numbers as two vectors, since NumPy's own product is fused on some processors."""

    __slots__ = ("imag", "real")
    __array_ufunc__ = None  # so a vector on the left leaves the operation to this class

    def __init__(self, real: np.ndarray, imag: np.ndarray) -> None:
        self.real, self.imag = real, imag

    def __add__(self, other: Lanes) -> "ComplexLanes":
        return ComplexLanes(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Lanes) -> "ComplexLanes":
        return ComplexLanes(self.real - other.real, self.imag - other.imag)

    def __rsub__(self, other: Lanes) -> "ComplexLanes":
        return ComplexLanes(other.real - self.real, other.imag - self.imag)

    def __mul__(self, other: Lanes) -> "ComplexLanes":
        if not isinstance(other, ComplexLanes):
            return ComplexLanes(self.real * other, self.imag * other)
        return ComplexLanes(
            self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real
        )

    def __truediv__(self, other: np.ndarray) -> "ComplexLanes":
        return ComplexLanes(self.real / other, self.imag / other)

    __radd__, __rmul__ = __add__, __mul__


sqrt, larger = np.sqrt, np.maximum
real: Callable[[Lanes], Lanes] = operator.attrgetter("real")
imag: Callable[[Lanes], Lanes] = operator.attrgetter("imag")
any_lane: Callable[[Lanes], int] = np.count_nonzero


def filled_like(lanes: Lanes, value: float) -> Lanes:
    """Return as many lanes as these real ones, each with the value."""
    result = np.empty(len(lanes))
    result.fill(value)
    return result


def conjugate(z: Lanes) -> Lanes:
    return ComplexLanes(z.real, 0 - z.imag) if isinstance(z, ComplexLanes) else z


def squared(z: Lanes) -> Lanes:
    """Return the magnitude's square."""
    return z.real * z.real + z.imag * z.imag if isinstance(z, ComplexLanes) else z * z


def where(condition: np.ndarray, a: Lanes, b: Lanes) -> Lanes:
    """Return ``a`` in the lanes where the condition holds, and ``b`` in the rest. It may be one of them, not a copy."""
    if type(a) is ComplexLanes or type(b) is ComplexLanes:
        return ComplexLanes(where(condition, a.real, b.real), where(condition, a.imag, b.imag))
    count, lanes = any_lane(condition), len(condition)
    if count in (0, lanes):
        chosen = a if count else b
        return chosen if type(chosen) is np.ndarray else filled_like(condition, chosen)
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    if not lanes < 16 * count < 15 * lanes:
        return np.where(condition, a, b)
    # NumPy's ``where`` branches, which takes four times as long as this if the lanes disagree at random.
    first, second = a.view(np.int64), b.view(np.int64)
    return (((first ^ second) * condition) ^ second).view(np.float64)


def power_of_two(x: Lanes) -> Lanes:
    """Return the largest that is not above each positive, normal number."""
    return (x.view(np.int64) & _EXPONENT_BITS).view(np.float64)
