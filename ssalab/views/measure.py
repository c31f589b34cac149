"""What a call costs: counted, which is the same everywhere, or timed, which is not."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from time import perf_counter

from ssalab.dialects.machine import Counts
from ssalab.ir.diagnostics import ArgumentError, commas
from ssalab.views.view import BLUE, View, table, tint, varies

ROUNDS = 5
BATCH_SECONDS = 0.01


def counts_table(counts: Mapping[str, Counts]) -> View:
    """A row for each result of `interpret(module).function.counts(...)`."""
    rows = [(name, c.operations, c.loads, c.stores, c.allocations) for name, c in counts.items()]
    return table(["", "operations", "loads", "stores", "allocations"], rows)


def timings(calls: Mapping[str, Callable[[], object]]) -> View:
    """Time each call, and show its best round. They take turns, so that noise hits all alike."""
    if not calls or not all(map(callable, calls.values())):
        raise ArgumentError('timings takes functions to call, as in {"mine": lambda: total(x)}')
    repeats = {}
    for name, call in calls.items():
        call()  # The first call may compile, or fill caches.
        repeats[name] = max(1, int(BATCH_SECONDS / _seconds(call, 1)))
    rounds = [{n: _seconds(call, repeats[n]) for n, call in calls.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in calls}
    fastest, slowest = min(best.values()), max(best.values())
    rows = [(n, _duration(s), f"{s / fastest:.1f}", _bar(s / slowest)) for n, s in best.items()]
    header = ["on this machine", "time", "times the fastest", ""]
    return varies(table(header, rows), f"timings of {commas(calls)}")


def _seconds(call: Callable[[], object], repeats: int) -> float:
    start = perf_counter()
    for _ in range(repeats):
        call()
    return max(perf_counter() - start, 1e-7) / repeats


def _duration(seconds: float) -> str:
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    size, unit = next((pair for pair in units if seconds >= pair[0]), (1e-9, "ns"))
    return f"{seconds / size:.1f} {unit}"


def _bar(fraction: float) -> View:
    style = f"width:{1 + round(200 * fraction)}px;height:11px;background-color:{tint(BLUE, 0.8)}"
    return View(f'<div style="{style}"></div>', "")
