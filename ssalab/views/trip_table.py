"""The trips of a call's loops, as a table."""

from __future__ import annotations

from functools import cache
from typing import Any

from ssalab.dialects.builtin import Module
from ssalab.dialects.structured import Loop
from ssalab.ir.core import Block
from ssalab.syntax.printer import Printer
from ssalab.views.playback import Playback, function_of
from ssalab.views.values import assignments
from ssalab.views.view import View, notice, stack, table

SHOWN_TRIPS = 40


def trips(module: Module, function: str, *arguments: Any, **options: Any) -> View:
    """A row for each trip of a loop in one call: what came in, and what was handed on."""
    playback = Playback(module, function, arguments, **options)
    printer = cache(Printer)
    rows: list[list[str]] = []
    unfinished: list[list[str]] = []
    for step in playback.steps:
        loop = step.at.parent
        if loop is None or not (isinstance(loop, Loop) or loop.name == "scf.while"):
            continue
        out = printer(function_of(loop))
        if isinstance(step.at, Block):
            part = "" if isinstance(loop, Loop) else ": test" if step.at is loop.body else ": work"
            name = "· " * len(unfinished) + loop.name + part
            unfinished.append([name, assignments(step.defined.items(), out), ""])
            rows.append(unfinished[-1])
        elif step.at.is_terminator and unfinished:
            handed = assignments(zip(step.at.operands, step.operands, strict=True), out)
            unfinished.pop()[2] = f"{step.at.name} {handed}"
    shown = [table(["loop", "starts with", "ends with"], rows[:SHOWN_TRIPS])]
    if len(rows) > SHOWN_TRIPS:
        shown.append(notice(f"Only the first {SHOWN_TRIPS} trips are shown."))
    return stack(*(shown if rows else [notice("No loop made a trip.")]), *playback.outcome())
