"""Runs a function once with a trace, and then answers what was true after any of its steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from ssalab.dialects.builtin import Module
from ssalab.dialects.machine import Allocation
from ssalab.engines.interpreter import interpret
from ssalab.ir import limits
from ssalab.ir.core import Block, Effect, Operation, Value
from ssalab.ir.diagnostics import commas
from ssalab.views.graphs import clipped, plain_name
from ssalab.views.tracing import restoring
from ssalab.views.values import value_text
from ssalab.views.view import View, heading, notice, panel

MAX_OPERATIONS = 20 * limits.TRACE_STEPS  # A run that takes more is taken to be endless.
CUT = f"The trace is cut after {limits.TRACE_STEPS:,} steps."


@dataclass
class State:
    values: dict[Value, Any] = field(default_factory=dict)  # the latest of each, in this call
    memory: dict[object, Any] = field(default_factory=dict)  # by cell
    freed: set[Allocation] = field(default_factory=set)


class Playback:
    def __init__(self, module: Module, name: str, arguments: Sequence[Any], **options: Any) -> None:
        name = plain_name(module, name)
        options.setdefault("max_operations", MAX_OPERATIONS)
        function = interpret(module, **options)[name]
        with restoring(arguments):
            self.run = function.record(*arguments, trace=True)
        assert self.run.trace is not None
        self.function = function.function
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

    def outcome(self) -> list[object]:
        """What the run printed, and then its fault or its results."""
        run, types = self.run, self.function.function_type.results
        items: list[object] = [notice(CUT)] if self.is_cut else []
        if run.output:
            printed = clipped(run.output.rstrip(), 2_000)
            items += [heading("It printed:"), View(panel(escape(printed)), printed)]
        if run.error:
            return [*items, run.error]
        results = [run.result] if len(types) == 1 else run.result or ()
        texts = (value_text(x, type.element) for x, type in zip(results, types, strict=True))
        return [*items, heading(f"It returns {clipped(commas(texts), 2_000) or 'nothing'}.")]


def function_of(at: Operation | Block) -> Operation:
    op = at.parent if isinstance(at, Block) else at
    assert op is not None
    return next(outer for outer in (op, *op.ancestors()) if outer.is_isolated)
