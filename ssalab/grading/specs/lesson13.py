"""Assignment 13: write a pass."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from hypothesis import strategies as st

from ssalab.dialects.arith import constant_value
from ssalab.dialects.builtin import Module
from ssalab.grading import Exercise, PassExercise, Prediction, no_memory, no_ops, rule, scalars
from ssalab.grading.rules import Rule
from ssalab.ir.core import Operation
from ssalab.ir.types import i32


def _program(name: str, type: str, right: str) -> str:
    """`name` applied to each element and to `right`, which is %x, %y or a constant's text."""
    constant = "" if right[0] == "%" else f"  %k = arith.constant {right} : {type}\n"
    return f"""func.func @f(%xs: memref<5x{type}>, %y: {type}) {{
{constant}  affine.for %i = 0 to 5 {{
    %x = affine.load %xs[%i] : memref<5x{type}>
    %r = arith.{name} %x, {"%k" if constant else right} : {type}
    affine.store %r, %xs[%i] : memref<5x{type}>
  }}
  return
}}"""


def _programs(names: str, types: str, rights: Sequence[object]) -> st.SearchStrategy[str]:
    parts = (names.split(), types.split(), [str(right) for right in rights])
    return st.builds(_program, *map(st.sampled_from, parts))


def _none_left(should_go: Callable[[Operation], object]) -> Rule:
    def complaint(module: Module) -> str | None:
        left = [op for op in module.walk() if len(op.operands) == 2 and should_go(op)]
        return f"The {left[0].name} is still there, and could have gone." if left else None

    return rule(complaint)


low_bits = Prediction(
    "5e98be44e213a362",
    form="a list of two numbers",
    mistakes=[([1, 1], "That is Python's `%`. `arith.remsi` goes with a division towards zero.")],
    hints=[
        "`arith.divsi` of -7 and 4 is -1. What is then left over?",
        "-7 + 256 is 249, which ends in the bits 1001. `arith.andi` with 3 keeps the last two.",
    ],
)

cancel = PassExercise(
    programs=_programs("subi", "i32 i8 i64", ["%x", "%y", 3])
    | _programs("subf", "f32 f64", ["%x"]),
    examples=[_program(*case) for case in (("subi", "i32", "%x"), ("subi", "i8", "%y"))]
    + [_program("subf", "f32", "%x")],
    rules=[_none_left(lambda op: op.name == "arith.subi" and len(set(op.operands)) == 1)],
    count=10,
    hints=[
        "Look at the input on the card. What is infinity minus infinity?",
        "No replacement is right for floats, so the rewrite must apply less often.",
    ],
)

remainder = Exercise(
    inputs=[
        scalars(i32, values=[0, -1, 1, 7, 8, 9, -7, -8, -9, -16, 21, -21, 2**31 - 1, -(2**31)])
    ],
    expect=lambda x: np.fmod(x, 8),
    returns="i32",
    rules=[no_ops("arith.rem*", "arith.*div*", "affine.*", "scf.for", "scf.while"), no_memory()],
    mistakes=[(lambda x: x & 7, "The remainder of a negative number is negative, or zero.")],
    hints=[
        "A remainder is `x - 8 * (x / 8)`, and the lesson showed how to divide without dividing.",
        "Shifting right by 3 and back clears the low three bits, as `arith.andi` with -8 does.",
    ],
)

_TRAPS = [1, 4, 6, -128, -64, "%y"]


def _divides_by_one_bit(op: Operation) -> bool:
    divisor = constant_value(op.operands[1]) if op.name in ("arith.divui", "arith.remui") else None
    return bool(divisor) and f"{divisor % 2**op.result.type.element.width:b}".count("1") == 1


unsigned = PassExercise(
    programs=_programs("divui remui divsi", "i8 i32 i64", [*_TRAPS, 2, 3, 64, 127, -1]),
    examples=[_program(name, "i8", str(k)) for name in ("divui", "remui") for k in _TRAPS],
    rules=[_none_left(_divides_by_one_bit)],
    count=10,
    hints=[
        "Unsigned, nothing needs lifting: use `shrui` for a quotient, and `andi` for a remainder.",
        "`constant_value` reads bits as signed. The i8 that it calls -128 is 128 to `arith.divui`.",
        "`value % 2**op.result.type.width` is the unsigned reading.",
    ],
)

_DIVISORS = [2.0, 3.0, 0.25, -8.0, 1.0, 10.0, 0.0, 0.75, "%y"]
_TINY_F16 = ["3.0517578125e-05", "1.52587890625e-05"]  # 2**-15 and 2**-16


def _has_exact_reciprocal(op: Operation) -> bool:
    divisor = constant_value(op.operands[1]) if op.name == "arith.divf" else None
    if not divisor or not math.isfinite(divisor):
        return False
    with np.errstate(over="ignore"):
        stored = float(np.dtype(f"float{op.result.type.element.width}").type(1 / divisor))
    return math.isfinite(stored) and math.prod(map(_odd_part, (divisor, stored))) == 1


def _odd_part(number: float) -> int:
    whole = abs(number.as_integer_ratio()[0])
    return whole // (whole & -whole)


reciprocal = PassExercise(
    programs=_programs("divf", "f32 f64 f16", _DIVISORS),
    examples=[_program("divf", "f32", str(divisor)) for divisor in _DIVISORS]
    + [_program("divf", "f16", divisor) for divisor in (*_TINY_F16, "0x7C00", "0x7E00")],
    rules=[_none_left(_has_exact_reciprocal)],
    signed_zeros=True,
    count=10,
    hints=[
        "1/3 is rounded, and then the product is rounded again. For which divisors is 1/c exact?",
        "`math.frexp(c)` gives a fraction and an exponent. A power of two has the fraction ±0.5.",
        "The reciprocal must also fit in the type. Make the constant, and read it back with "
        "`constant_value`: an unused constant is erased for you.",
    ],
)
