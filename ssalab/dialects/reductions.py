"""The ways to combine many numbers into one, where neither order nor grouping should matter.

Each has an *identity*: the number that changes nothing, from which a partial result can start.
Three dialects spell these kinds in three ways, and all read this one table.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ssalab.dialects.arith import FloatBinary, IntegerBinary
from ssalab.ir.core import Block
from ssalab.ir.numbers import normalizer
from ssalab.ir.types import FloatType, IntegerType, ScalarType, Type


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
