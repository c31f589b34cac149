"""Runs a function once with a trace, and then answers what was true after any of its steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.dialects.machine import Allocation, Buffer
from ssalab.engines.interpreter import interpret
from ssalab.ir import limits
from ssalab.ir.core import Block, Effect, Operation, Value
from ssalab.ir.diagnostics import commas
from ssalab.ir.numbers import shortest_decimal
from ssalab.ir.types import FloatType, ScalarType, i1
from ssalab.views.graphs import functions_of, name_of

MAX_OPERATIONS = 20 * limits.TRACE_STEPS  # A run that takes more is taken to be endless.
SHOWN_ELEMENTS = 16  # of a tensor or a vector


@dataclass
class State:
    values: dict[Value, Any] = field(default_factory=dict)  # the latest of each, in this call
    memory: dict[object, Any] = field(default_factory=dict)  # by cell
    freed: set[Allocation] = field(default_factory=set)


class Playback:
    def __init__(self, module: Module, name: str, arguments: Sequence[Any], **options: Any) -> None:
        name = name_of(functions_of(module, name)[0])[1:]
        options.setdefault("max_operations", MAX_OPERATIONS)
        function = interpret(module, **options)[name]
        arrays = [a for a in arguments if isinstance(a, np.ndarray) and a.flags.writeable]
        saved = [array.copy() for array in arrays]
        try:
            self.run = function.record(*arguments, trace=True)
        finally:  # Looking at a run changes nothing, so the cell shows the same when run again.
            for array, copy in zip(arrays, saved, strict=True):
                array[...] = copy
        assert self.run.trace is not None
        self.module, self.function = function.module, function.function
        self.steps, self.is_cut = self.run.trace.steps, self.run.trace.is_cut

    def state_after(self, position: int) -> State:
        state = State()
        calls: dict[int, dict[Value, Any]] = {}
        for step in self.steps[: position + 1]:
            at = step.at
            if isinstance(at, Block) and at is function_of(at).body:
                calls[step.depth] = {}
            state.values = calls.setdefault(step.depth, {})
            if isinstance(at, Operation):
                # Another GPU thread may have run since, with values of its own under these names.
                state.values.update(zip(at.operands, step.operands, strict=True))
                freed = [value for effect, value in at.effects() if effect is Effect.FREE]
                state.freed.update(state.values[value].allocation for value in freed if value)
            state.values.update(step.defined)
            state.memory.update((a.buffer.cell(a.indices), a.value) for a in step.accesses)
            state.memory.update(step.contents)
        return state


def function_of(at: Operation | Block) -> Operation:
    op = at.parent if isinstance(at, Block) else at
    assert op is not None
    return next(outer for outer in (op, *op.ancestors()) if outer.is_isolated)


def value_text(value: Any, element: ScalarType) -> str:
    if isinstance(value, Buffer):
        return f"memory of shape [{commas(value.shape)}]"
    if isinstance(value, np.ndarray):
        items = [value_text(item, element) for item in value.flat[:SHOWN_ELEMENTS]]
        shape = f" of shape [{commas(value.shape)}]" if value.ndim > 1 else ""
        return f"[{commas(items + ['...'] * (value.size > SHOWN_ELEMENTS))}]{shape}"
    if element is i1 and isinstance(value, int):
        return "true" if value else "false"
    if isinstance(element, FloatType) and isinstance(value, float) and np.isfinite(value):
        # All the digits of an f16 are few, and show its rounding.
        return repr(value) if element.width == 16 else shortest_decimal(value, element)
    return str(value)
