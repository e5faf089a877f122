"""The rules of integration that SciPy has removed."""

import warnings
from typing import Any, Callable, Tuple

import numpy as np
from scipy.integrate import cumulative_trapezoid, fixed_quad, simpson, trapezoid


class AccuracyWarning(Warning):
    """An integral did not reach its tolerance."""


def simps(y: Any, x: Any = None, dx: float = 1.0, axis: int = -1, even: Any = "avg") -> Any:
    """Integrate by Simpson's rule. With an even number of samples, one interval at an end is a trapezoid.

    ``even`` says which intervals get Simpson's rule: the "first", the "last", or the mean of both ways, "avg".
    """
    y = np.asarray(y)
    if y.shape[axis] % 2 or even in ("simpson", None):
        return simpson(y, x=x, dx=dx, axis=axis)
    if even not in ("avg", "first", "last"):
        raise ValueError(f"even must be 'avg', 'first', 'last' or 'simpson', not {even!r}")
    y = np.moveaxis(y, axis, -1)
    if x is not None:
        x = np.asarray(x) if np.ndim(x) == 1 else np.moveaxis(np.asarray(x), axis, -1)
        if x.shape[-1] != y.shape[-1]:
            raise ValueError("x and y must be equally long along the axis")

    def over(rule: Callable[..., Any], start: Any, stop: Any) -> Any:
        return rule(y[..., start:stop], x=None if x is None else x[..., start:stop], dx=dx)

    first = over(simpson, 0, -1) + over(trapezoid, -2, None)
    last = over(trapezoid, 0, 2) + over(simpson, 1, None)
    return first if even == "first" else last if even == "last" else (first + last) / 2


def cumtrapz(y: Any, x: Any = None, dx: float = 1.0, axis: int = -1, initial: Any = None) -> Any:
    """Return the running integral by trapezoids. ``initial`` is put before it, and is not added to it."""
    sums = cumulative_trapezoid(y, x, dx, axis)
    return sums if initial is None else np.insert(sums, 0, initial, axis)


def _of_arrays(function: Callable[..., Any], args: Any, takes_arrays: bool) -> Callable[[Any], Any]:
    if takes_arrays:
        return lambda points: function(points, *args)
    return lambda points: np.array([function(point, *args) for point in points])


def quadrature(
    func: Callable[..., Any],
    a: float,
    b: float,
    args: Any = (),
    tol: float = 1.49e-8,
    rtol: float = 1.49e-8,
    maxiter: int = 50,
    vec_func: bool = True,
    miniter: int = 1,
) -> Tuple[Any, Any]:
    """Raise the order of a Gaussian rule until two estimates agree. Return the last, and their difference."""
    integrand = _of_arrays(func, args if isinstance(args, tuple) else (args,), vec_func)
    estimate = change = np.inf
    for order in range(miniter, max(miniter + 1, maxiter) + 1):
        previous, estimate = estimate, fixed_quad(integrand, a, b, n=order)[0]
        change = abs(estimate - previous)
        if change < max(tol, rtol * abs(estimate)):
            return estimate, change
    warnings.warn(f"maxiter ({maxiter}) was reached with estimates {change:e} apart", AccuracyWarning, stacklevel=2)
    return estimate, change


def romberg(
    function: Callable[..., Any],
    a: float,
    b: float,
    args: Any = (),
    tol: float = 1.48e-8,
    rtol: float = 1.48e-8,
    show: bool = False,
    divmax: int = 10,
    vec_func: bool = False,
) -> Any:
    """Halve the step of the trapezoid rule, and extrapolate, until two estimates agree. ``show`` prints the table."""
    if np.isinf(a) or np.isinf(b):
        raise ValueError("romberg needs finite limits. Use scipy.integrate.quad.")
    integrand = _of_arrays(function, args, vec_func)
    total = (function(a, *args) + function(b, *args)) / 2
    row = [(b - a) * total]
    for level in range(1, divmax + 1):
        step = (b - a) / 2**level
        total = total + np.sum(integrand(a + step * np.arange(1, 2**level, 2)), axis=0)
        above, row = row, [step * total]
        for power, coarser in enumerate(above, 1):
            row.append(row[-1] + (row[-1] - coarser) / (4**power - 1))
        if show:
            print(2**level, step, *row)
        if abs(row[-1] - above[-1]) < max(tol, rtol * abs(row[-1])):
            return row[-1]
    warnings.warn(f"divmax ({divmax}) was reached before the estimates agreed", AccuracyWarning, stacklevel=2)
    return row[-1]
