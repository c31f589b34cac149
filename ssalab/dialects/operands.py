"""Names for an operation's operands.

An operation keeps its operands in one flat tuple. A class that says

    memref = Operand(MEMREF, Effect.READ)
    indices = Operands(INDEX)

gets `op.memref` and `op.indices`, and has their number and kinds checked.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ssalab.dialects.kinds import ANY, INDEX, Kind
from ssalab.ir.core import Effect, Value

if TYPE_CHECKING:
    from ssalab.dialects.base import Op

T = TypeVar("T")


class OperandGroup(Generic[T]):
    fewest, most = 0, 2**31

    def __init__(self, kind: Kind = ANY, *effects: Effect) -> None:
        self.kind, self.effects = kind, effects  # The effects are on the operand, if a memref.

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def values(self, op: Op) -> Sequence[Value]:
        position = op.operand_fields.index(self)
        if position < len(op.fixed_positions):
            return op.operands[position : position + 1]
        if position == len(op.fixed_positions) == len(op.operand_fields) - 1:
            return op.operands[position:]
        return op.operand_groups()[position]

    def flatten(self, given: Any, attributes: dict[str, Any]) -> Sequence[Value]:
        """The operands for what the caller of `make` gave."""
        return [] if given is None else [given] if isinstance(given, Value) else list(given)

    def __get__(self, op: Op, owner: type) -> T:
        raise NotImplementedError


class Operand(OperandGroup[Value]):
    fewest = most = 1

    def __get__(self, op: Op, owner: type) -> Value:
        position = op.fixed_positions.get(self)
        return self.values(op)[0] if position is None else op.operands[position]


class OptionalOperand(OperandGroup[Value | None]):
    most = 1

    def __get__(self, op: Op, owner: type) -> Value | None:
        return next(iter(self.values(op)), None)


class Operands(OperandGroup[list[Value]]):
    def __get__(self, op: Op, owner: type) -> list[Value]:
        return list(self.values(op))


class MixedOperands(OperandGroup[list[int | Value]]):
    """A list such as [%i, 0, 4]. The attribute `static` has the numbers, and None for a value."""

    def __init__(self, static: str) -> None:
        super().__init__(INDEX)
        self.static = static

    def flatten(self, given: Any, attributes: dict[str, Any]) -> Sequence[Value]:
        attributes[self.static] = tuple(None if isinstance(x, Value) else x for x in given)
        return [item for item in given if isinstance(item, Value)]

    def __get__(self, op: Op, owner: type) -> list[int | Value]:
        return fill_in(op.attributes[self.static], self.values(op))


def fill_in(static: Sequence[int | None], dynamic: Sequence[T]) -> list[int | T]:
    """`fill_in([None, 3, None], [a, b])` is [a, 3, b]."""
    remaining = iter(dynamic)
    return [next(remaining) if item is None else item for item in static]
