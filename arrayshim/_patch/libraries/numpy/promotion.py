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
_LIMITS_BESIDE: Dict[type, Dict[type, Tuple[int, int]]] = {
    kind: {
        other: _LIMITS[result]
        for other in (*_COVERED, bool, np.bool_, int)
        for result in [kind if other is int else np.result_type(kind, other).type]
        if result in _LIMITS
    }
    for kind in _COVERED
}
_MOST_BITS = 65  # a larger shift or exponent overflows no more surely
_value = operator.index  # which is faster than int


def _real(name: str) -> Dict[type, Function]:
    return {kind: real_member(kind, name) for kind in _COVERED}


def _covered_base(scalar: Any) -> type:
    return next(kind for kind in _COVERED if isinstance(scalar, kind))


def _binary(name: str, apply: Function, exactly: Function, is_reflected: bool) -> Function:
    reals = _real(name)
    by_kind = {kind: (real, _LIMITS_BESIDE[kind]) for kind, real in reals.items()}
    remember = _each_was_wide if apply is divmod else was_wide

    def method(self: Any, other: Any, modulus: Any = None) -> Any:
        if type(self) not in by_kind or modulus is not None:
            return reals[_covered_base(self)](self, other, *([] if modulus is None else [modulus]))
        real, limits = by_kind[type(self)]
        if type(other) not in limits:
            return real(self, other)
        low, high = limits[type(other)]
        mine, theirs = _value(self), other if type(other) is int else int(other)
        is_wide = theirs is other or id(self) in were_wide or id(other) in were_wide
        try:
            exact = exactly(theirs, mine) if is_reflected else exactly(mine, theirs)
        except (ZeroDivisionError, ValueError):  # as for a negative shift
            exact = None
        if exact is not None and low <= exact <= high and low <= theirs <= high:
            return remember(real(self, other)) if is_wide else real(self, other)
        if is_wide and (exact is not None or not low <= theirs <= high) and PROMOTION.is_on:
            old = _as_of_old(apply, *((other, self) if is_reflected else (self, other)))
            if old is not NotImplemented and PROMOTION.applies():
                return old
        result = _on_callers_line(real, self, other)
        return remember(result) if is_wide and exact is None else result

    return method


def _each_was_wide(pair: Any) -> Any:
    return pair if pair is NotImplemented else tuple(map(was_wide, pair))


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
        return np.int64(number) if -(2**63) <= number < 2**63 else np.uint64(number) if 0 < number < 2**64 else number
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
