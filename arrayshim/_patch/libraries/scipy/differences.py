"""Derivatives by central differences, which ``scipy.misc`` had."""

import functools
import math
from fractions import Fraction
from typing import Any, Callable, List, Tuple

import numpy as np


@functools.lru_cache(maxsize=None)
def _weights(points: int, n: int) -> Tuple[float, ...]:
    if points <= n or points % 2 == 0:
        raise ValueError(
            f"The number of points must be odd, and more than the derivative's order, {n}. It is {points}."
        )
    offsets = range(-(points // 2), points // 2 + 1)
    weights = []
    for offset in offsets:
        # A weight is the derivative of its point's Lagrange polynomial, in fractions so that it is exact.
        terms: List[Any] = [Fraction(1)]
        for other in set(offsets) - {offset}:
            terms = [(lower - other * same) / (offset - other) for lower, same in zip([0, *terms], [*terms, 0])]
        weights.append(float(terms[n] * math.factorial(n)))
    return tuple(weights)


def central_diff_weights(Np: int, ndiv: int = 1) -> Any:
    """Return the weights of ``Np`` points, one apart, for the derivative of order ``ndiv`` at the middle one."""
    return np.array(_weights(Np, ndiv))


def derivative(func: Callable[..., Any], x0: Any, dx: Any = 1.0, n: int = 1, args: Any = (), order: int = 3) -> Any:
    """Return the ``n``-th derivative at ``x0``, from ``order`` points that are ``dx`` apart."""
    weights = enumerate(central_diff_weights(order, n), -(order // 2))
    return sum(weight * func(x0 + offset * dx, *args) for offset, weight in weights) / dx**n
