"""What real SVE code does at each vscale, read from the registers of the emulated processor."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.engines import sve
from ssalab.engines.sve.function import VSCALES, EmulatedFunction, Run
from ssalab.engines.sve.trace import Step
from ssalab.ir import limits
from ssalab.ir.diagnostics import commas, count
from ssalab.views.graphs import plain_name
from ssalab.views.tracing import restoring
from ssalab.views.vectors.grid import COMPUTED, MEMORY, Row, abridged, grid
from ssalab.views.view import View, code, heading, notice, side_by_side, stack
from ssalab.views.widgets import Slider, slider

MOST_TRIPS = 8
MASKS = re.compile(r"while")
ACCESSES = re.compile(r"(ld|st)1[bhwd]|(ld|st)r$")
REDUCTIONS = re.compile(r"fadda|(f|s|u)?(add|max|min)(nm)?v$")
MARKED = ("while", "ld1", "st1", "faddv", "fadda")


def sve_assembly(module: Module, function: str) -> View:
    """The SVE assembly of one function, without checks or the assembler's directives."""
    name = plain_name(module, function)
    return _listing(sve.sve(module, checked=False)[name])


def vscale_slider(module: Module, function: str, *arguments: Any) -> Slider:
    """One call at each vscale: its masks, lanes, result and instruction count, beside its code.

    Arrays are left as they were.
    """
    name = plain_name(module, function)
    # Checks would crowd the listing, so each run is tried with them first, and shown without.
    checked, plain = (sve.sve(module, checked=flag)[name] for flag in (True, False))
    listing = stack(heading("The machine code, the same at every vscale"), _listing(plain))

    def frame(vscale: int) -> View:
        with restoring(arguments):
            error = checked.at(vscale).record(*arguments).error
        with restoring(arguments):
            run = plain.at(vscale).record(*arguments, trace=True)
            outcome = error or run.error or heading(_outcome(plain, run, arguments))
        trips = abridged(_trips(run.trace, arguments), MOST_TRIPS)
        lanes = grid(trips, f"The masks and lanes of @{name} at vscale {vscale}.")
        cost = f"It takes {count(run.instructions, 'instruction')}."
        if run.instructions > limits.TRACE_STEPS:
            cost += f" The picture is of the first {limits.TRACE_STEPS:,}."
        shown = lanes if trips else notice("No scalable vector is loaded or stored.")
        return stack(outcome, heading(cost), side_by_side([listing, shown]))

    return slider(frame, VSCALES, lambda vscale: f"vscale = {vscale} ({128 * vscale:,} bits)")


def _listing(function: EmulatedFunction) -> View:
    """The labels and instructions of `function`."""
    name = function.signature.name
    label = function.machine.compiled.labels[name]
    body = function.assembly.partition(f"\n{label}:")[2].partition("\n.Lfunc_end")[0]
    lines = [f"{name}:"]
    for first, *rest in filter(
        None, (line.partition("//")[0].split() for line in body.split("\n"))
    ):
        if first.endswith(":"):
            lines.append(first)
        elif not first.startswith("."):
            lines.append(f"  {first:<7} {' '.join(rest)}")
    return code("\n".join(lines), "asm", MARKED)


def _outcome(function: EmulatedFunction, run: Run, arguments: Sequence[Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return np.array2string(value, threshold=8, separator=", ", max_line_width=10_000)
        return str(float(value) if value.dtype == np.float16 else value)

    pairs = zip(function.signature.parameters, arguments, function.entry.written, strict=True)
    said = [f"It leaves {p.name} = {text(a)}." for p, a, is_written in pairs if is_written]
    if run.result is not None:
        results = run.result if isinstance(run.result, tuple) else [run.result]
        said.append(f"It returns {commas(map(text, results))}.")
    return " ".join(said) or "It returns nothing."


def _trips(steps: Sequence[Step], arguments: Sequence[Any]) -> list[list[Row | str]]:
    """A new trip starts when an instruction comes round again."""
    trips: list[list[Row | str]] = []
    runs = Counter(step.line for step in steps)
    in_this_trip: set[int] = set()
    for step in steps:
        row = _row(step, arguments)
        if row is None:
            continue
        if not trips or step.line in in_this_trip:
            trips.append([f"trip {len(trips) + 1}"])
            in_this_trip.clear()
        in_this_trip.add(step.line)
        if row.colour == COMPUTED and step.mnemonic != "fadda" and runs[step.line] == 1:
            trips[-1].append("after the loop")
        trips[-1].append(row)
    return trips


def _row(step: Step, arguments: Sequence[Any]) -> Row | None:
    if MASKS.match(step.mnemonic):
        return Row.mask(step.mnemonic, step.predicate)
    is_access = ACCESSES.match(step.mnemonic) and "[sp" not in step.instruction
    if step.lanes is None or not (is_access or REDUCTIONS.match(step.mnemonic)):
        return None
    # A register has no type, so take that of an array whose elements are as wide as the lanes.
    dtypes = [a.dtype for a in arguments if isinstance(a, np.ndarray)]
    if step.mnemonic.startswith("f"):
        dtypes.insert(0, np.dtype(f"f{step.lanes.itemsize}"))
    elif step.mnemonic in ("ldr", "str") and dtypes:  # These move a whole register, as bytes.
        return Row.of(step.mnemonic, step.lanes.view(dtypes[0]), MEMORY)
    fitting = (dtype for dtype in dtypes if dtype.itemsize == step.lanes.itemsize)
    values = step.lanes.view(next(fitting, f"i{step.lanes.itemsize}"))
    return Row.of(step.mnemonic, values, MEMORY if is_access else COMPUTED, step.predicate)
