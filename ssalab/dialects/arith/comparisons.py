"""Comparing two numbers, and choosing between two values."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ssalab.dialects.base import Meaning
from ssalab.dialects.elementwise import Elementwise
from ssalab.dialects.faults import Poison
from ssalab.dialects.kinds import FLOAT_LIKE, INTEGER_LIKE, Kind
from ssalab.dialects.machine import Machine
from ssalab.dialects.operands import Operand
from ssalab.dialects.properties import Choice, fastmath_flags
from ssalab.ir.core import Operation
from ssalab.ir.numbers import signed, unsigned
from ssalab.ir.types import MemRefType, Type, i1
from ssalab.syntax.parser import Parser
from ssalab.syntax.printer import Printer

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
# In MLIR's order, since the generic form gives a predicate by its position.
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


class Comparison(Elementwise):
    predicate: Choice

    def infer_types(self) -> Sequence[Type]:
        return [self.operands[0].type.with_element(i1)]

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """predicate `,` operand `,` operand flags? dictionary? `:` type"""
        choice = cls.properties["predicate"]
        assert isinstance(choice, Choice)
        is_quoted = parser.at_string and parser.token[1:-1] in choice.words
        predicate = parser.string() if is_quoted else choice.read(parser)
        parser.expect(",")
        operands, attributes = cls.read_operands(parser), cls.read_attributes(parser)
        type = parser.type()
        parser.state_types(operands, [type, type])
        attributes["predicate"] = predicate
        types = [type.with_element(i1)]
        return cls(parser.op_name, operands, types, attributes, location=parser.op_location)

    def text(self, out: Printer) -> str:
        operands = f"{out.values(self.operands)}{self.flags_text('predicate')}"
        return f" {self.predicate}, {operands} : {self.operands[0].type}"


class CmpI(Comparison):
    """`slt` is "signed less than", and `ult` is "unsigned less than"."""

    names = ("arith.cmpi",)
    example = "slt, %a, %b : i32"
    lhs = Operand(INTEGER_LIKE)
    rhs = Operand(INTEGER_LIKE)
    predicate = Choice(INTEGER_PREDICATES)

    def compute(self) -> Callable[..., Any]:
        holds, width = RELATIONS[self.predicate[-2:]], self.lhs.type.element.width
        read = unsigned if self.predicate[0] == "u" else signed
        return lambda a, b: holds(read(a, width), read(b, width))


class CmpF(Comparison):
    """With a NaN, an `o` (ordered) predicate is false, and a `u` (unordered) one is true."""

    names = ("arith.cmpf",)
    example = "olt, %a, %b : f32"
    lhs = Operand(FLOAT_LIKE)
    rhs = Operand(FLOAT_LIKE)
    predicate = Choice(FLOAT_PREDICATES)
    fastmath = fastmath_flags()

    def compute(self) -> Callable[..., Any]:
        predicate = self.predicate
        with_nan = predicate[0] == "u" or predicate == "true"
        holds = RELATIONS.get(predicate[1:], lambda a, b: predicate in ("ord", "true"))
        return lambda a, b: with_nan if math.isnan(a) or math.isnan(b) else holds(a, b)


class Select(Elementwise):
    """Both values are computed already. One condition picks a whole value, and a mask each lane."""

    names = ("arith.select",)
    example = "%condition, %if_true, %if_false : TYPE"
    condition = Operand(Kind("an i1", lambda t: t.element is i1 and type(t) is not MemRefType, i1))
    if_true = Operand()
    if_false = Operand()

    def infer_types(self) -> Sequence[Type]:
        return [self.if_true.type]

    def verify(self) -> None:
        type = self.if_true.type
        self.require_type(self.if_false, type, f"the other choice is {type}")
        if self.condition.type is not i1:
            mask = type.with_element(i1)
            self.require_type(self.condition, mask, f"choosing between {type} takes i1 or {mask}")

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """operand `,` operand `,` operand dictionary? `:` (type `,`)? type"""
        operands, attributes = cls.read_operands(parser), cls.read_attributes(parser)
        first = parser.type()
        condition, type = (first, parser.type()) if parser.accept(",") else (i1, first)
        parser.state_types(operands, [condition, type, type])
        return cls(parser.op_name, operands, [type], attributes, location=parser.op_location)

    def text(self, out: Printer) -> str:
        mask = "" if self.condition.type is i1 else f"{self.condition.type}, "
        return f" {out.values(self.operands)}{self.attribute_text()} : {mask}{self.result.type}"

    def scalar_meaning(self) -> Meaning:
        # Poison in the value that is not chosen does no harm.
        return lambda which, a, b: which if type(which) is Poison else a if which else b

    def meaning(self, machine: Machine) -> Meaning:
        if self.condition.type is not i1:
            return super().meaning(machine)
        if self.result.type is self.result.type.element:
            return self.scalar_meaning()
        return lambda which, a, b: a if which else b
