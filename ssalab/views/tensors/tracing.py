"""The whole trace of one small run, which is what these pictures are drawn from."""

from __future__ import annotations

from typing import Any

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.engines.interpreter import interpret
from ssalab.engines.trace import Step
from ssalab.ir import limits
from ssalab.ir.diagnostics import ArgumentError


def too_large(limit: str) -> ArgumentError:
    return ArgumentError(f"this run is too large to draw: {limit}", help="pass smaller arrays")


def steps_of(module: Module, function: str, arguments: tuple[Any, ...]) -> list[Step]:
    """Runs on copies, so that drawing a picture does not change the caller's arrays."""
    copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
    program = interpret(module, max_operations=limits.TRACE_STEPS)
    run = program[function].record(*copies, trace=True)
    assert run.trace is not None
    if run.trace.is_cut or run.counts.operations > limits.TRACE_STEPS:
        raise too_large(f"it takes more than {limits.TRACE_STEPS:,} steps")
    if run.error is not None:
        raise run.error
    return run.trace.steps


def number_text(number: object) -> str:
    return f"{number:.6g}" if isinstance(number, float) else str(number)
