"""The factor by which every backend clips gradients."""

import math
import sys
from typing import Tuple

_SMALLEST_NORMAL, _SMALLEST_EXPONENT = sys.float_info.min, sys.float_info.min_exp


def clipping_factors(total: float, limit: float) -> Tuple[float, ...]:
    """Return the numbers by which to multiply, in turn, gradients whose norm is ``total``: none if it needs no clip.

    That is ``limit / total`` unless this would be subnormal, and so lose digits or be flushed to zero. Then powers of
    two come first. They round nothing that the last factor leaves above zero, so each product is still rounded once.
    """
    if not limit < total < math.inf:
        return ()
    factor = limit / total
    if factor > _SMALLEST_NORMAL or limit == 0:
        return (factor,)
    (above, high), (below, low) = math.frexp(limit), math.frexp(total)
    fraction, exponent = math.frexp(above / below)
    shortfall = max(_SMALLEST_EXPONENT - (exponent + high - low), 0)
    powers = math.ldexp(1, -(shortfall // 2)), math.ldexp(1, shortfall // 2 - shortfall)  # one could be subnormal
    return (*powers, math.ldexp(fraction, exponent + high - low + shortfall))
