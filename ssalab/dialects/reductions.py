"""The ways to combine many numbers into one, where neither order nor grouping should matter.

Each has an *identity*: the number that changes nothing, from which a partial result can start.
Three dialects spell these kinds in three ways, and all read this one table.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from ssalab.dialects.arith import FloatBinary, IntegerBinary
from ssalab.ir.core import Block, Operation
from ssalab.ir.diagnostics import commas
from ssalab.ir.numbers import normalizer
from ssalab.ir.types import FloatType, IntegerType, ScalarType, Type

T = TypeVar("T")


class Combiner(NamedTuple):
    op: str  # the operation that combines two numbers
    atomic: str  # its name in affine.parallel and memref.atomic_rmw
    vector: str  # its name in vector.reduction, and in gpu.all_reduce
    neutral: float | Callable[[int], int]  # the identity, or a function from a width to it

    @property
    def is_float(self) -> bool:
        return isinstance(self.neutral, float)

    @property
    def rounds(self) -> bool:
        """Whether another order can give another result."""
        return self.op in ("arith.addf", "arith.mulf")

    def accepts(self, type: Type) -> bool:
        return isinstance(type.element, FloatType if self.is_float else IntegerType)

    def identity(self, type: Type) -> Any:
        """The identity for the elements of `type`, as a Python number."""
        element = type.element
        number = self.neutral(element.width) if callable(self.neutral) else self.neutral
        return normalizer(element)(number)

    def function(self, element: ScalarType) -> Callable[[Any, Any], Any]:
        """What the operation does to two of the interpreter's numbers."""
        kind = FloatBinary if self.is_float else IntegerBinary
        return kind(self.op, Block([element, element]).arguments, [element]).scalar_meaning()


COMBINERS = (
    Combiner("arith.addf", "addf", "add", -0.0),  # not 0.0, because 0.0 + -0.0 is 0.0
    Combiner("arith.mulf", "mulf", "mul", 1.0),
    Combiner("arith.maximumf", "maximumf", "maximumf", -math.inf),
    Combiner("arith.minimumf", "minimumf", "minimumf", math.inf),
    Combiner("arith.maxnumf", "maxnumf", "maxnumf", math.nan),  # These two ignore a NaN.
    Combiner("arith.minnumf", "minnumf", "minnumf", math.nan),
    Combiner("arith.addi", "addi", "add", 0),
    Combiner("arith.muli", "muli", "mul", 1),
    Combiner("arith.andi", "andi", "and", -1),
    Combiner("arith.ori", "ori", "or", 0),
    Combiner("arith.xori", "xori", "xor", 0),
    Combiner("arith.maxsi", "maxs", "maxsi", lambda width: -(2 ** (width - 1))),
    Combiner("arith.minsi", "mins", "minsi", lambda width: 2 ** (width - 1) - 1),
    Combiner("arith.maxui", "maxu", "maxui", 0),
    Combiner("arith.minui", "minu", "minui", -1),
)
BY_OP = {combiner.op: combiner for combiner in COMBINERS}
BY_ATOMIC = {combiner.atomic: combiner for combiner in COMBINERS}
VECTOR_KINDS = tuple(dict.fromkeys(combiner.vector for combiner in COMBINERS))


def by_vector_kind(kind: str, type: Type) -> Combiner | None:
    """The combiner that <add> and the like mean for `type`, or None if they do not suit it."""
    return next((c for c in COMBINERS if c.vector == kind and c.accepts(type)), None)


# The kinds of affine.parallel and memref.atomic_rmw, which the generic form numbers in this order.
ATOMIC_KINDS = tuple(sorted([*BY_ATOMIC, "assign"]))


def atomic_function(kind: str, element: ScalarType) -> Callable[[Any, Any], Any]:
    return (lambda old, new: new) if kind == "assign" else BY_ATOMIC[kind].function(element)


def verify_atomic_kind(op: Operation, kind: str, type: Type, note: str = "") -> None:
    if not isinstance(type, ScalarType):
        raise op.error(f"{op.name} combines numbers, and {type} is not one", note)
    if kind != "assign" and not BY_ATOMIC[kind].accepts(type):
        sort = "floats" if BY_ATOMIC[kind].is_float else "integers"
        fitting = commas(c.atomic for c in COMBINERS if c.accepts(type))
        raise op.error(f"{kind} combines {sort}, not {type}", note, f"use one of {fitting}")


def as_tree(values: Iterable[T], combine: Callable[[T, T], T]) -> T:
    """Combine neighbours, then neighbouring pairs, and so on: ((a b) (c d)) e."""
    level = list(values)
    while len(level) > 1:
        level = [*map(combine, level[::2], level[1::2]), *level[len(level) // 2 * 2 :]]
    return level[0]
