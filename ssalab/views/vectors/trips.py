"""The lanes of each trip of a vector loop, as the interpreter runs it."""

from __future__ import annotations

from functools import cache
from typing import Any

from ssalab.dialects.builtin import Module
from ssalab.dialects.structured import Loop
from ssalab.engines.trace import Step
from ssalab.ir.core import Block, Operation, Value
from ssalab.ir.diagnostics import ArgumentError
from ssalab.ir.types import VectorType, i1
from ssalab.syntax.printer import Printer
from ssalab.views.playback import Playback, function_of
from ssalab.views.vectors.grid import COMPUTED, MEMORY, Row, abridged, grid
from ssalab.views.view import View, stack
from ssalab.views.widgets import Slider, slider

MOST_TRIPS = 8  # in one picture
Trip = list[Row | str]


def lanes(module: Module, function: str, *arguments: Any, **options: Any) -> View:
    """Every vector that the loops of one call compute, trip by trip. Arrays are left as they were.

    `options` are those of `interpret`, such as `vscale`.
    """
    playback = Playback(module, function, arguments, **options)
    picture = grid(
        abridged(_trips(playback), MOST_TRIPS), f"The lanes of each trip of @{function}."
    )
    return stack(picture, *_outcome(playback))


def step_lanes(module: Module, function: str, *arguments: Any, **options: Any) -> Slider:
    """The same, under a slider, one trip at a time and with what each starts from."""
    playback = Playback(module, function, arguments, **options)
    trips = _trips(playback, with_arguments=True)

    def frame(number: int) -> View:
        picture = grid(trips[number - 1], f"The lanes of trip {number} of @{function}.")
        return stack(picture, *(_outcome(playback) if number == len(trips) else ()))

    return slider(frame, range(1, len(trips) + 1), lambda number: f"trip {number} of {len(trips)}")


def _trips(playback: Playback, with_arguments: bool = False) -> list[Trip]:
    printer = cache(Printer)
    trips: list[Trip] = []
    for step in playback.steps:
        loop, is_start = step.at.parent, isinstance(step.at, Block)
        if not isinstance(loop, Loop) or not _has_lanes(loop):
            continue
        out = printer(function_of(loop))
        if is_start:
            trips.append([f"{out[loop.index]} = {step.defined[loop.index]}"])
        if with_arguments or not is_start:
            trips[-1] += [_row(out[v], v, step) for v in step.defined if _is_vector(v)]
    if not trips:
        raise playback.run.error or ArgumentError(
            "this call makes no trip of a loop that computes vectors",
            playback.function.location,
            help="give it a longer array, or run vectorize-loops first",
        )
    return trips


def _is_vector(value: Value) -> bool:
    return isinstance(value.type, VectorType)


def _has_lanes(loop: Loop) -> bool:
    return any(_is_vector(value) for op in loop.body.ops if not op.regions for value in op.results)


def _row(name: str, value: Value, step: Step) -> Row:
    if value.type.element is i1:
        return Row.mask(name, step.defined[value])
    op = step.at
    is_load = isinstance(op, Operation) and bool(op.effects())
    mask = step.operands[-2] if getattr(op, "name", "") == "vector.maskedload" else None
    return Row.of(name, step.defined[value], MEMORY if is_load else COMPUTED, mask)


def _outcome(playback: Playback) -> list[object]:
    """The picture of a function that only stores needs no "It returns nothing"."""
    is_silent = not (playback.function.function_type.results or playback.run.error)
    return playback.outcome()[: -1 if is_silent else None]
