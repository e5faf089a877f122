"""The old arguments of ``scipy.integrate``."""

from typing import Any

from scipy import integrate

from ...old_code.api import like
from .calls import change
from .integrate import simps

_EVEN = change("scipy.integrate.simpson(even=)", "scipy.integrate.simpson()")


@like(integrate.simpson)
def simpson(y: Any, x: Any = None, dx: float = 1.0, axis: int = -1, even: Any = None) -> Any:
    if even is not None:
        _EVEN.applies()
    return simps(y, x, dx, axis, even)
