"""The old arguments of ``scipy.integrate``."""

from typing import Any

import numpy as np
from scipy import integrate
from scipy.integrate._ivp import common

from ...old_code.api import like
from .calls import change
from .integrate import cumtrapz, simps
from .scalars import giving_numbers, number

_EVEN = change("scipy.integrate.simpson(even=)", "scipy.integrate.simpson()")
_UNBOUNDED = change("select_initial_step() of scipy.integrate, with no t_bound", "t_bound and max_step")
_INITIAL = change("scipy.integrate.cumulative_trapezoid(initial=), other than 0", "numpy.insert")


@like(integrate.simpson)
def simpson(y: Any, x: Any = None, dx: float = 1.0, axis: int = -1, even: Any = None) -> Any:
    if even is not None:
        _EVEN.applies()
    return simps(y, x, dx, axis, even)


@like(integrate.cumulative_trapezoid)
def cumulative_trapezoid(y: Any, x: Any = None, dx: float = 1.0, axis: int = -1, initial: Any = None) -> Any:
    if initial:
        _INITIAL.applies()
    return cumtrapz(y, x, dx, axis, initial)


def _of_one_element(today: Any) -> Any:
    """The integrand is wrapped only once it has been refused, as that would slow every other."""

    def call(func: Any, a: Any, b: Any, *args: Any, **kwargs: Any) -> Any:
        a, b = number(a), number(b)
        try:
            return today(func, a, b, *args, **kwargs)
        except TypeError as error:
            if not str(error).startswith("only 0-dimensional arrays"):
                raise
        return today(giving_numbers(func), a, b, *args, **kwargs)

    return like(today)(call)


quad, dblquad, tplquad = map(_of_one_element, (integrate.quad, integrate.dblquad, integrate.tplquad))


@like(common.select_initial_step)
def select_initial_step(fun: Any, t0: Any, y0: Any, *args: Any, **kwargs: Any) -> Any:
    if len(args) + len(kwargs) == 5 and _UNBOUNDED.applies():
        args = (np.inf, np.inf, *args)
    return common.select_initial_step(fun, t0, y0, *args, **kwargs)
