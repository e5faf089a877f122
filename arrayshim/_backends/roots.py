"""When the root of a sum of squares in float64 can stand as a norm. The ``numba`` backend compiles this too."""

import math

SMALLEST_SAFE_SQUARES = 2.0**-900
LARGEST_SAFE_SQUARES = 2.0**1023  # rounded down or toward zero, an overflow gives the largest float and not inf
LONGEST_DOT = 1024  # in any order, this many terms stay within 1e-13


def rounding_margin(length: int) -> float:
    """Above the relative difference between any two of our ways to take the norm of this many numbers."""
    return (min(length, LONGEST_DOT) + 64) * 2.0**-51


_DOUBT = rounding_margin(LONGEST_DOT) * 2**24  # in float32's last place


def certain_root(squares: float, itemsize: int) -> float:
    """NaN if the squares or the root may have left the range, or if another order of adding could change a float32."""
    low, high = (2.0**-250, 2.0**254) if itemsize == 4 else (SMALLEST_SAFE_SQUARES, LARGEST_SAFE_SQUARES)
    if not low < squares < high:
        return 0.0 if squares == 0 else math.nan
    root = math.sqrt(squares)
    return math.nan if itemsize == 4 and -_DOUBT < math.frexp(root)[0] * 2**24 % 1 - 0.5 < _DOUBT else root
