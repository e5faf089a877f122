"""SciPy's compiled solvers took an array of one element as a number, until NumPy 2.4 stopped converting it."""

from typing import Any

import numpy as np

from .calls import Function, change

_ONE_ELEMENT = change("an array of one element as a number, in scipy.integrate or scipy.optimize", "item()")


def number(value: Any) -> Any:
    """Return the element of an array that has one, and anything else as it is."""
    if isinstance(value, np.ndarray) and value.ndim and value.size == 1:
        try:
            return float(value)
        except TypeError:
            return value.item() if _ONE_ELEMENT.applies() else value
    return value


def giving_numbers(function: Function) -> Function:
    return lambda *args: number(function(*args))
