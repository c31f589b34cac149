"""Runs that are made only to be looked at."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.engines.interpreter import interpret
from ssalab.engines.trace import Step
from ssalab.ir import limits
from ssalab.ir.diagnostics import ArgumentError
from ssalab.views.graphs import plain_name


@contextmanager
def restoring(arguments: Sequence[Any]) -> Iterator[None]:
    """Put the arrays back as they were, so that a cell shows the same when it is run again.

    Running on copies would not do: arguments that overlap must go on overlapping.
    """
    arrays = [a for a in arguments if isinstance(a, np.ndarray) and a.flags.writeable]
    saved = [array.copy() for array in arrays]
    try:
        yield
    finally:
        for array, copy in zip(arrays, saved, strict=True):
            array[...] = copy


def steps_of(module: Module, name: str, arguments: Sequence[Any], **options: Any) -> list[Step]:
    """The whole trace of a small run that ends well. `options` are those of `interpret`."""
    name = plain_name(module, name)
    function = interpret(module, max_operations=limits.TRACE_STEPS, **options)[name]
    with restoring(arguments):
        run = function.record(*arguments, trace=True)
    assert run.trace is not None
    if run.trace.is_cut or run.counts.operations > limits.TRACE_STEPS:
        raise too_large(f"it takes more than {limits.TRACE_STEPS:,} steps")
    if run.error is not None:
        raise run.error
    return run.trace.steps


def too_large(limit: str) -> ArgumentError:
    return ArgumentError(f"this run is too large to draw: {limit}", help="pass smaller arrays")
