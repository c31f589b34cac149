"""A record of a run, one operation at a time, for the views to play back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ssalab.dialects.machine import Buffer
from ssalab.ir import limits
from ssalab.ir.core import Block, Operation, Value


class Access(NamedTuple):
    buffer: Buffer
    indices: tuple[int, ...]
    value: Any
    is_store: bool


@dataclass
class Step:
    """Entering a block, or finishing an operation. A loop's step comes after those of its trips."""

    at: Block | Operation
    operands: Sequence[Any]  # the values that the operation took
    defined: dict[Value, Any]  # its results, or the block's arguments
    depth: int  # how many calls are under way
    accesses: list[Access]


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    is_cut: bool = False  # The run went on past the last step that there was room for.
    _accesses: list[Access] = field(default_factory=list)

    def watch(self, op: Operation, *access: Any) -> None:
        if not self.is_cut:
            self._accesses.append(Access(*access))

    def add(
        self, at: Block | Operation, operands: Sequence[Any], values: Sequence[Any], depth: int
    ) -> None:
        if len(self.steps) >= limits.TRACE_STEPS:
            self.is_cut = True
            return
        defined = at.arguments if isinstance(at, Block) else at.results
        step = Step(at, operands, dict(zip(defined, values, strict=True)), depth, self._accesses)
        self.steps.append(step)
        self._accesses = []
