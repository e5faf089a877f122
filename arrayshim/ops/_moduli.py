"""Keeps norms right where a complex element's modulus is subnormal, or too large for its dtype."""

import math
from typing import Any, Callable

import numpy as np

from .._backends.interface import Backend

# From integers, as a power of a float is not exact in every rounding mode.
_RESCALE = float(2**64)  # makes every subnormal normal
_EXTREME = float(2**511)  # far inside the range of float64, and so of long double


def moduli_may_leave_range(dtype: np.dtype, p: float) -> bool:
    """Narrower dtypes are widened first. Orders 0 and 2 take no modulus, and the infinite ones return it as it is."""
    return dtype.char in "DG" and p not in (0, 2, math.inf, -math.inf)


def retake_extreme_norms(
    norms: np.ndarray, backend: Backend[Any], x: Any, p: float, host_norms_of: Callable[[Any], np.ndarray]
) -> bool:
    """Corrects the ``norms`` of ``x`` that are near an end of the range, from a scaled copy. Says whether any was."""
    # A positive order is at least the largest modulus, and a negative one at most the smallest: each has one risky end.
    extreme = (norms > 0) & (norms < 1 / _EXTREME) if p > 0 else norms > _EXTREME
    if not extreme.any():
        return False
    factor = _RESCALE if p > 0 else 1 / _RESCALE
    scaled = backend.copy(x, np.dtype(x.dtype.char))
    backend.scale([scaled], factor)
    norms[extreme] = host_norms_of(scaled)[extreme] / factor
    return True
