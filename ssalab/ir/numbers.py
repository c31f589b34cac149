"""Machine numbers, held in Python's own `int` and `float`.

An integer is kept in its signed range, except that i1 is 0 or 1. A narrow float is kept as the
Python float with the same value. Rounding an exact f64 sum, difference, product, quotient or root
again to f32, f16 or bf16 gives the correctly rounded result, because f64 has more than twice their
precision (Figueroa, "When is double rounding innocuous?", 1995).
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from ctypes import c_float
from functools import cache
from typing import TYPE_CHECKING, Any

from ssalab.ir.types import FloatType, ScalarType, bf16, f16, f32, f64

if TYPE_CHECKING:
    from fractions import Fraction

_FLOAT_AND_BITS = {f16: ("<e", "<H"), f32: ("<f", "<I"), f64: ("<d", "<Q")}


def signed(value: int, width: int) -> int:
    half = 1 << (width - 1)
    return ((value + half) & (2 * half - 1)) - half


def unsigned(value: int, width: int) -> int:
    return value & ((1 << width) - 1)


def round_to(type: FloatType, exact: float | Fraction) -> float:
    """The nearest number of `type`, with ties to even. `exact` may be an int or a Fraction."""
    try:
        nearby = float(exact)
        if nearby == 0 or not math.isfinite(nearby) or type is f64:
            return nearby
        exponent = max(math.frexp(nearby)[1], 2 - type.max_exponent)
        spacing = math.ldexp(1.0, exponent - type.precision)
        if exact == nearby:
            steps = round(nearby / spacing)
        else:  # `nearby` was rounded once already, and may sit on a tie that `exact` misses.
            from fractions import Fraction

            steps = round(Fraction(exact) / Fraction(spacing))
        rounded = abs(steps) * spacing
    except OverflowError:
        rounded = math.inf
    if rounded >= 2 ** (type.max_exponent + 1):
        rounded = math.inf
    return rounded if exact > 0 else -rounded


@cache
def normalizer(type: ScalarType) -> Callable[[Any], Any]:
    """The function that brings a Python result into `type`, by rounding or by wrapping around."""
    if type is f64:
        return float
    if type is f32:
        return lambda value: c_float(value).value
    if isinstance(type, FloatType):
        return lambda value: round_to(type, value)
    if type.width == 1:
        return lambda value: value & 1
    half, mask = 1 << (type.width - 1), (1 << type.width) - 1
    return lambda value: ((value + half) & mask) - half


def float_to_bits(value: float, type: FloatType) -> int:
    """The encoding of `value`, which must already be a number of `type`."""
    if type is bf16:  # bf16 is the upper half of an f32.
        return float_to_bits(value, f32) >> 16
    as_float, as_bits = _FLOAT_AND_BITS[type]
    return int(struct.unpack(as_bits, struct.pack(as_float, value))[0])


def float_from_bits(bits: int, type: FloatType) -> float:
    if type is bf16:
        return float_from_bits(unsigned(bits, 16) << 16, f32)
    as_float, as_bits = _FLOAT_AND_BITS[type]
    return float(struct.unpack(as_float, struct.pack(as_bits, unsigned(bits, type.width)))[0])


def shortest_decimal(value: float, type: FloatType) -> str:
    """The fewest digits that read back as `value`, with the point that MLIR requires."""
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    exact_whole = value.is_integer() and abs(value) < 1e7  # 2048.0, where 2050.0 would read back
    text = repr(value if exact_whole else next(x for x in shortened if round_to(type, x) == value))
    return text if "." in text else text.replace("e", ".0e")
