"""Integer arithmetic. A type has no sign, so an operation that needs one says `si` or `ui`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from ssalab.dialects import faults
from ssalab.dialects.arith.constant import constant_value
from ssalab.dialects.elementwise import Elementwise
from ssalab.dialects.faults import Poison
from ssalab.dialects.kinds import INTEGER_LIKE
from ssalab.dialects.operands import Operand
from ssalab.dialects.properties import Flag, FlagSet
from ssalab.ir.numbers import signed, unsigned


def divide_towards_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def divide_upwards(a: int, b: int) -> int:
    return -(-a // b)


FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.maxsi": max,
    "arith.maxui": max,
    "arith.minsi": min,
    "arith.minui": min,
    "arith.shli": operator.lshift,
    "arith.shrsi": operator.rshift,
    "arith.shrui": operator.rshift,
    "arith.divsi": divide_towards_zero,
    "arith.divui": operator.floordiv,
    "arith.ceildivsi": divide_upwards,
    "arith.ceildivui": divide_upwards,
    "arith.floordivsi": operator.floordiv,
    "arith.remsi": lambda a, b: a - b * divide_towards_zero(a, b),
    "arith.remui": operator.mod,
}
SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui")
SIGNED_QUOTIENTS = ("arith.divsi", "arith.ceildivsi", "arith.floordivsi")
DIVISIONS = (*SIGNED_QUOTIENTS, "arith.divui", "arith.ceildivui", "arith.remsi", "arith.remui")
WITH_OVERFLOW_FLAGS = ("arith.addi", "arith.subi", "arith.muli", "arith.shli")
WITH_EXACT_FLAG = ("arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui")
READINGS = {"nsw": signed, "nuw": unsigned}  # "no signed wrap" and "no unsigned wrap"


def overflow_flags() -> FlagSet:
    return FlagSet("arith.overflow", "nsw nuw", key="overflowFlags")


class IntegerBinary(Elementwise):
    names = tuple(FUNCTIONS)
    lhs = Operand(INTEGER_LIKE)
    rhs = Operand(INTEGER_LIKE)
    overflow = overflow_flags()
    exact = Flag("isExact")

    def verify(self) -> None:
        super().verify()
        if self.attributes:
            if self.overflow and self.name not in WITH_OVERFLOW_FLAGS:
                raise self.error(f"{self.name} takes no overflow flags")
            if self.exact and self.name not in WITH_EXACT_FLAG:
                raise self.error(f"{self.name} cannot be marked exact")

    def may_fault(self) -> bool:
        if self.name not in DIVISIONS:
            return super().may_fault()
        divisor = constant_value(self.rhs)
        if not divisor:
            return True
        return self.name in SIGNED_QUOTIENTS and signed(divisor, self.rhs.type.element.width) == -1

    def compute(self) -> Callable[..., Any]:
        name, function, width = self.name, FUNCTIONS[self.name], self.result.type.element.width
        if not (name.endswith(("si", "ui")) or name in SHIFTS or self.overflow):
            return function  # The low bits are the same whether the operands are signed or not.
        read = unsigned if name.endswith("ui") else signed
        promises, is_exact = [READINGS[flag] for flag in self.overflow], self.exact

        def run(a: int, b: int) -> int | Poison:
            a, b = read(a, width), read(b, width)
            if name in SHIFTS and not 0 <= b < width:
                return Poison(self, f"the poison from shifting {width} bits by {b}")
            if name in DIVISIONS and b == 0:
                raise faults.division_by_zero()
            result = function(a, b)
            if name in SIGNED_QUOTIENTS and result != signed(result, width):
                raise faults.division_overflow()
            if is_exact and a != (result << b if name in SHIFTS else result * b):
                return Poison(self, "the poison from an `exact` operation that left a remainder")
            for reading in promises:
                if function(reading(a, width), reading(b, width)) != reading(result, width):
                    return Poison(self, "the poison from an overflow that its flags ruled out")
            return result

        return run
