"""The one order in which the host backends add the terms of a norm, and how a norm is kept within range.

The terms are squares or magnitudes in ``total_dtype``, in the C order of the axes that are reduced. A complex number
gives two squares.

1. A block has up to ``BLOCK`` terms. They are dealt to ``LANES`` sums for as long as each gets one. Those are added
   in neighbouring pairs until one is left, and then the remaining terms in turn.
2. A piece has up to ``PIECE`` terms. It is halved, at a multiple of ``LANES``, until its parts are blocks.
3. A run has up to ``RUN`` terms. The sums of its pieces are added in turn.
4. The sums of several runs are the terms of another such sum.

The first two steps are the order of ``numpy.add.reduce``. No term meets more than 400 roundings, or 4.5e-14.
"""

import math
from typing import Callable, TypeVar

import numpy as np

Sum = TypeVar("Sum", np.ndarray, list)

LANES, BLOCK = 8, 128
PIECE = 8 * BLOCK
RUN = 128 * PIECE

# Outside these bounds, a sum of squares in float64 is taken again from elements that are scaled toward 1. Rounded down
# or toward zero, an overflow gives the largest float and not inf.
FEWEST_SQUARES, MOST_SQUARES, RESCALE = math.ldexp(1, -900), math.ldexp(1, 1023), math.ldexp(1, 600)

_EXTREME = math.ldexp(1, 511)  # far inside the range of float64, and so of long double
_TO_NORMAL = math.ldexp(1, 64)  # makes every subnormal number normal


def first_half(length: int) -> int:
    """Return where a part of a piece is cut. The ``numba`` backend compiles this too."""
    return length // (2 * LANES) * LANES


def join_blocks(length: int, sum_block: Callable[[int], Sum]) -> Sum:
    """Return the sum of a piece. ``sum_block`` is called with the length of each of its blocks in turn."""
    if length <= BLOCK:
        return sum_block(length)
    return join_blocks(first_half(length), sum_block) + join_blocks(length - first_half(length), sum_block)


def moduli_may_leave_range(dtype: np.dtype, p: float) -> bool:
    """Return whether a norm adds up complex moduli that may be subnormal or overflow. Narrow ones are widened first."""
    return dtype.char in "DG" and p not in (0, 2, math.inf, -math.inf)


def rescale_extreme_norms(norms: np.ndarray, p: float, norms_of_scaled: Callable[[float], np.ndarray]) -> np.ndarray:
    """Return such norms, with those near an end of the range taken again from the elements times a factor."""
    # A positive order is at least the largest modulus, and a negative one at most the smallest: each has one risky end.
    is_extreme = (norms > 0) & (norms < 1 / _EXTREME) if p > 0 else norms > _EXTREME
    if not is_extreme.any():
        return norms
    factor = _TO_NORMAL if p > 0 else 1 / _TO_NORMAL
    return np.where(is_extreme, norms_of_scaled(factor) / factor, norms)
