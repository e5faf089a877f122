"""Floats of 16 bits, which Numba lacks, as a type of ours. Their arrays go to a kernel as they are.

An element counts as a float32 in any arithmetic. Assigning a number to one rounds it once, as NumPy's cast would.
"""

import functools
from typing import Any, Optional

from llvmlite import binding, ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

_FRACTION_BITS = {32: 23, 64: 52}
_FLOAT16_FRACTION_BITS = 10


class Half(types.Number):  # type: ignore[misc]
    """A float with a sign, that many bits of fraction, and an exponent in the rest."""

    bitwidth = 16

    def __init__(self, fraction_bits: int) -> None:
        self.fraction_bits = fraction_bits
        super().__init__(f"arrayshim_half({fraction_bits})")

    def can_convert_to(self, typing: Any, other: types.Type) -> Optional[Conversion]:
        return {types.float32: Conversion.promote, types.float64: Conversion.safe}.get(other)

    def can_convert_from(self, typing: Any, other: types.Type) -> Optional[Conversion]:
        return Conversion.unsafe if isinstance(other, (types.Float, types.Integer)) else None

    def unify(self, typing: Any, other: types.Type) -> Optional[types.Type]:
        return typing.unify_pairs(types.float32, other)


@register_model(Half)
class _HalfModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, half: Half) -> None:
        super().__init__(manager, half, ir.IntType(16))


def computed_in(dtype: types.Type) -> types.Type:
    """Return the type of the arithmetic on such elements."""
    return types.float32 if isinstance(dtype, Half) else dtype


def _like(value: ir.Value, element: ir.Type) -> ir.Type:
    """Return the element's type, or a vector of it if the value is a vector."""
    return ir.VectorType(element, value.type.count) if isinstance(value.type, ir.VectorType) else element


def _constant(kind: ir.Type, number: float) -> ir.Constant:
    return ir.Constant(kind, [number] * kind.count if isinstance(kind, ir.VectorType) else number)


def _bias(bitwidth: int, fraction_bits: int) -> int:
    return (1 << (bitwidth - fraction_bits - 2)) - 1


def _can_widen_float16(context: Any) -> bool:
    """Return whether the processor has an instruction. If not, LLVM would call a function that Numba does not link."""
    triple, _, features = context.codegen().magic_tuple()
    has_instruction = triple.startswith(("aarch64", "arm64")) or {"+avx", "+f16c"} <= set(features.split(","))
    return has_instruction and binding.llvm_version_info >= (11,)  # an older one takes the lanes one by one


def widened(context: Any, builder: ir.IRBuilder, stored: ir.Value, half: Half) -> ir.Value:
    """Return the float32 of one element's bits, or of a vector's."""
    floats, words = _like(stored, ir.FloatType()), _like(stored, ir.IntType(32))
    if half.fraction_bits == _FLOAT16_FRACTION_BITS and _can_widen_float16(context):
        return builder.fpext(builder.bitcast(stored, _like(stored, ir.HalfType())), floats)
    number, bits = functools.partial(_constant, words), builder.zext(stored, words)
    fraction, bias = half.fraction_bits, _bias(16, half.fraction_bits)
    if bias == _bias(32, 23):
        return builder.bitcast(builder.shl(bits, number(16)), floats)
    magnitude = builder.and_(bits, number(0x7FFF))
    is_finite = builder.icmp_signed("<", magnitude, number((2 * bias + 1) << fraction))
    offset = builder.select(is_finite, number((127 - bias) << 23), number((254 - 2 * bias) << 23))
    normal = builder.add(builder.shl(magnitude, number(23 - fraction)), offset)
    small = builder.fmul(builder.sitofp(magnitude, floats), _constant(floats, 2.0 ** (1 - bias - fraction)))
    is_small = builder.icmp_signed("<", magnitude, number(1 << fraction))
    sign = builder.shl(builder.xor(bits, magnitude), number(16))
    return builder.bitcast(builder.or_(builder.select(is_small, builder.bitcast(small, words), normal), sign), floats)


def rounded(builder: ir.IRBuilder, value: ir.Value, source: types.Float, half: Half) -> ir.Value:
    """Return the bits of the nearest element to a float, or to each of a vector. A tie goes to the even one.

    It works in integers: the processor's instruction would follow the caller's rounding mode, and NumPy does not.
    """
    width, fraction = source.bitwidth, _FRACTION_BITS[source.bitwidth]
    words = _like(value, ir.IntType(width))
    number, bits, dropped = (
        functools.partial(_constant, words),
        builder.bitcast(value, words),
        fraction - half.fraction_bits,
    )

    def clamp(symbol: str, x: ir.Value, bound: int) -> ir.Value:
        return builder.select(builder.icmp_signed(symbol, x, number(bound)), x, number(bound))

    magnitude, one = builder.and_(bits, number((1 << (width - 1)) - 1)), number(1)
    infinity = 0x7FFF >> half.fraction_bits << half.fraction_bits
    # Exponents are counted from that of the half's subnormal numbers. Each step below it drops one more bit.
    lowest = _bias(width, fraction) - _bias(16, half.fraction_bits)
    exponent = clamp("<", builder.sub(clamp(">", builder.lshr(magnitude, number(fraction)), 1), one), lowest)
    exact = builder.sub(magnitude, builder.shl(exponent, number(fraction)))
    shift = clamp("<", builder.sub(number(dropped + lowest), exponent), width - 1)
    nearly_half = builder.lshr(builder.sub(builder.shl(one, shift), one), one)
    is_odd = builder.and_(builder.lshr(exact, shift), one)
    result = clamp("<", builder.lshr(builder.add(builder.add(exact, nearly_half), is_odd), shift), infinity)
    nan = clamp(">", builder.and_(builder.lshr(magnitude, number(dropped)), number(0x7FFF)), infinity + 1)
    result = builder.select(builder.fcmp_unordered("uno", value, value), nan, result)
    sign = builder.lshr(builder.xor(bits, magnitude), number(width - 16))
    return builder.trunc(builder.or_(result, sign), _like(value, ir.IntType(16)))


@lower_cast(Half, types.Float)
def _from_half(context: Any, builder: ir.IRBuilder, half: Half, target: types.Float, value: ir.Value) -> ir.Value:
    return context.cast(builder, widened(context, builder, value, half), types.float32, target)


@lower_cast(types.Float, Half)
@lower_cast(types.Integer, Half)
@lower_cast(types.IntegerLiteral, Half)
def _to_half(context: Any, builder: ir.IRBuilder, source: types.Number, half: Half, value: ir.Value) -> ir.Value:
    wide = source if isinstance(source, types.Float) else types.float64
    return rounded(builder, context.cast(builder, value, source, wide), wide, half)
