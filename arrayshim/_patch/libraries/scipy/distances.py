"""The distances that ``scipy.spatial.distance`` has lost."""

from typing import Any, Tuple

import numpy as np
from scipy.spatial.distance import minkowski


def wminkowski(u: Any, v: Any, p: float, w: Any) -> Any:
    """Return the norm of the weighted differences. ``minkowski`` weights their powers instead."""
    return minkowski(u, v, p, np.asarray(w, float) ** p)


def _counts(u: Any, v: Any, w: Any) -> Tuple[Any, Any, Any]:
    """Return the weight of the places where both are true, of those where one is, and of all."""
    u, v = np.asarray(u, float), np.asarray(v, float)
    w = np.ones(len(u)) if w is None else np.asarray(w, float)
    return w @ (u * v), w @ (u + v - 2 * u * v), w.sum()


def kulsinski(u: Any, v: Any, w: Any = None) -> Any:
    """Return Kulsinski's dissimilarity of two vectors of booleans."""
    both, one, total = _counts(u, v, w)
    return 1 - both / (one + total)


def kulczynski1(u: Any, v: Any, *, w: Any = None) -> Any:
    """Return the ratio of the places where both are true to those where they differ."""
    both, one, _ = _counts(u, v, w)
    return both / one
