"""The arithmetic of narrow integer scalars, which NumPy 1 did in 64 bits once a Python integer had joined in.

While a result fits, it keeps today's type: a wide scalar would now widen each array that it meets. It becomes wide
when it would overflow. Two scalars that never met a Python integer wrap around, as they always did.
"""

import functools
import operator
import sys
from types import CodeType
from typing import Any, Callable, Dict, Tuple

import numpy as np

from ...old_code.api import real_member
from .widths import PROMOTION, was_wide, were_wide

Function = Callable[..., Any]

_COVERED = (np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32, np.uint64)
_LIMITS: Dict[type, Tuple[int, int]] = {kind: (np.iinfo(kind).min, np.iinfo(kind).max) for kind in _COVERED}
# For each type, and each type of the other operand: the limits of today's result, where that is a covered type.
_LIMITS_BESIDE = {
    kind: {
        other: _LIMITS[np.result_type(kind, other).type]
        for other in (*_COVERED, bool, np.bool_)
        if np.result_type(kind, other).type in _LIMITS
    }
    for kind in _COVERED
}
_MOST_BITS = 65  # a larger shift or exponent overflows no more surely


def _real(name: str) -> Dict[type, Function]:
    return {kind: real_member(kind, name) for kind in _COVERED}


def _covered_base(scalar: Any) -> type:
    return next(kind for kind in _COVERED if isinstance(scalar, kind))


def _binary(name: str, apply: Function, exactly: Function, is_reflected: bool) -> Function:
    real = _real(name)

    def method(self: Any, other: Any, *modulus: Any) -> Any:
        kind, others_kind = type(self), type(other)
        if modulus or kind not in real:
            return real[_covered_base(self)](self, other, *modulus)
        if others_kind is int:
            low, high = _LIMITS[kind]
            is_wide, fits = True, low <= other <= high
        elif others_kind in _LIMITS_BESIDE[kind]:
            low, high = _LIMITS_BESIDE[kind][others_kind]
            is_wide, fits = id(self) in were_wide or id(other) in were_wide, True
        else:
            return real[kind](self, other)
        try:
            exact = exactly(int(other), int(self)) if is_reflected else exactly(int(self), int(other))
        except (ZeroDivisionError, ValueError):  # as for a negative shift
            exact = None
        if fits and exact is not None and low <= exact <= high:
            result = real[kind](self, other)
            if not is_wide or result is NotImplemented:
                return result
            return tuple(map(was_wide, result)) if type(result) is tuple else was_wide(result)
        if is_wide and not (fits and exact is None) and PROMOTION.is_on:
            old = _as_of_old(apply, *((other, self) if is_reflected else (self, other)))
            if old is not NotImplemented and PROMOTION.applies():
                return old
        return _on_callers_line(real[kind], self, other)

    return method


def _unary(name: str, apply: Function) -> Function:
    real = _real(name)

    def method(self: Any) -> Any:
        kind = _covered_base(self)
        low, high = _LIMITS[kind]
        if low <= apply(int(self)) <= high:
            return was_wide(real[kind](self)) if id(self) in were_wide else real[kind](self)
        if id(self) in were_wide and PROMOTION.applies():
            return apply(_with_old_type(self))
        return _on_callers_line(real[kind], self)

    return method


def _as_of_old(apply: Function, left: Any, right: Any) -> Any:
    """Return NumPy 1's result, or NotImplemented if that was no wider than today's."""
    first, second = _with_old_type(left), _with_old_type(right)
    if type(first) is int or type(second) is int:  # too large for any of NumPy's types
        return apply(*(each if type(each) is int else each.item() for each in (first, second)))
    if type(first) is type(second) is np.uint64:
        return NotImplemented
    try:
        return apply(first, second)
    except TypeError:  # NumPy 1 had no operation on the bits of a uint64 and a signed integer
        return NotImplemented


def _with_old_type(number: Any) -> Any:
    if type(number) is int:
        return np.array(number)[()]
    if id(number) not in were_wide:
        return number
    return np.float64(number) if type(number) is np.uint64 else np.int64(number)


def _on_callers_line(function: Function, *operands: Any) -> Any:
    """Call as if from the line that used the operator, which NumPy's warning of an overflow then names."""
    frame = sys._getframe(2)
    code = _call_at(frame.f_code.co_filename, frame.f_lineno)
    return eval(code, frame.f_globals, {"function": function, "operands": operands})


@functools.lru_cache(maxsize=256)
def _call_at(file: str, line: int) -> CodeType:
    return compile("\n" * (line - 1) + "function(*operands)", file, "eval")


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("NumPy refuses it too")
    return base ** min(exponent, _MOST_BITS)


def _shifted_left(number: int, bits: int) -> int:
    return number << min(bits, _MOST_BITS)


def _both_ways(name: str, apply: Function, exactly: Any = None) -> Tuple[Function, Function]:
    exactly = exactly or apply
    return _binary(f"__{name}__", apply, exactly, False), _binary(f"__r{name}__", apply, exactly, True)


add_, radd_ = _both_ways("add", operator.add)
sub_, rsub_ = _both_ways("sub", operator.sub)
mul_, rmul_ = _both_ways("mul", operator.mul)
pow_, rpow_ = _both_ways("pow", operator.pow, _power)
floordiv_, rfloordiv_ = _both_ways("floordiv", operator.floordiv)
mod_, rmod_ = _both_ways("mod", operator.mod)
divmod_, rdivmod_ = _both_ways("divmod", divmod, operator.floordiv)
lshift_, rlshift_ = _both_ways("lshift", operator.lshift, _shifted_left)
rshift_, rrshift_ = _both_ways("rshift", operator.rshift)
and_, rand_ = _both_ways("and", operator.and_)
or_, ror_ = _both_ways("or", operator.or_)
xor_, rxor_ = _both_ways("xor", operator.xor)
neg_, abs_, invert_ = _unary("__neg__", operator.neg), _unary("__abs__", abs), _unary("__invert__", operator.invert)
