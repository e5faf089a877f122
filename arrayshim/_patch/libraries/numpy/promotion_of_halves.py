"""The arithmetic of float16 scalars, which NumPy 1 did in float64 once a Python number had joined in.

As for integers, a result keeps today's type until it would overflow.
"""

import math
import operator
from typing import Any, Callable, Tuple

import numpy as np

from ...old_code.api import real_member
from .widths import PROMOTION, was_wide, were_wide

Function = Callable[..., Any]

_LARGEST = float(np.finfo(np.float16).max)


def _binary(name: str, apply: Function, is_reflected: bool) -> Function:
    real = real_member(np.float16, name)

    def method(self: Any, other: Any, *modulus: Any) -> Any:
        is_half_of_old = type(other) is np.float16 and (id(self) in were_wide or id(other) in were_wide)
        if modulus or not (type(other) in (int, float) or is_half_of_old):
            return real(self, other, *modulus)
        first, second = (float(other), float(self)) if is_reflected else (float(self), float(other))
        try:
            exact = apply(first, second)
        except ArithmeticError:
            return real(self, other)
        if any(_LARGEST < abs(each) < math.inf for each in (exact, first, second)) and PROMOTION.applies():
            return apply(np.float64(first), np.float64(second))
        return was_wide(real(self, other))

    return method


def _both_ways(name: str, apply: Function) -> Tuple[Function, Function]:
    return _binary(f"__{name}__", apply, False), _binary(f"__r{name}__", apply, True)


add_, radd_ = _both_ways("add", operator.add)
sub_, rsub_ = _both_ways("sub", operator.sub)
mul_, rmul_ = _both_ways("mul", operator.mul)
pow_, rpow_ = _both_ways("pow", operator.pow)
truediv_, rtruediv_ = _both_ways("truediv", operator.truediv)
