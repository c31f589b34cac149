"""Floating-point arithmetic, as IEEE 754 has it, where Python would raise an exception."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from ssalab.dialects.elementwise import Elementwise
from ssalab.dialects.kinds import FLOAT_LIKE
from ssalab.dialects.operands import Operand
from ssalab.dialects.properties import fastmath_flags


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def remainder(a: float, b: float) -> float:
    return math.nan if b == 0 or math.isinf(a) else math.fmod(a, b)


def maximum(a: float, b: float) -> float:
    """NaN wins, and +0.0 is larger than -0.0."""
    if math.isnan(a) or math.isnan(b):
        return math.nan
    return a if a > b or (a == b and math.copysign(1, a) > 0) else b


def minimum(a: float, b: float) -> float:
    return -maximum(-a, -b)


def ignoring_nan(choose: Callable[[float, float], float]) -> Callable[[float, float], float]:
    return lambda a, b: b if math.isnan(a) else a if math.isnan(b) else choose(a, b)


FUNCTIONS: dict[str, Callable[[float, float], float]] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": divide,
    "arith.remf": remainder,
    "arith.maximumf": maximum,
    "arith.minimumf": minimum,
    "arith.maxnumf": ignoring_nan(maximum),
    "arith.minnumf": ignoring_nan(minimum),
}


class FloatBinary(Elementwise):
    names = tuple(FUNCTIONS)
    lhs = Operand(FLOAT_LIKE)
    rhs = Operand(FLOAT_LIKE)
    fastmath = fastmath_flags()

    def compute(self) -> Callable[..., Any]:
        return FUNCTIONS[self.name]


class NegF(Elementwise):
    names = ("arith.negf",)
    operand = Operand(FLOAT_LIKE)
    fastmath = fastmath_flags()

    def compute(self) -> Callable[..., Any]:
        return operator.neg
