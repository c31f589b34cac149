"""Times rivals in turn, in one run, and reports each comparison as a ratio beside its target.

A benchmark file has `measure()`, which yields `Ratio`s, and ends with `report(measure())`.
"""

import gc
import time
from dataclasses import dataclass


@dataclass
class Ratio:
    work: str  # says which way round the ratio is: "parse: xDSL's time / ours"
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""  # the absolute figures

    @property
    def holds(self):
        too_low = self.at_least is not None and self.value < self.at_least
        too_high = self.at_most is not None and self.value > self.at_most
        return not (too_low or too_high)


def interleaved(contenders, rounds=7, calls=1, clock=time.perf_counter):
    """The best seconds for one call of each of `contenders`, a dict from name to function.

    They take turns in each round, so that a busy moment does not fall on just one of them.
    """
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, function in contenders.items():
            if calls == 1:  # In front of short calls, a collection would only empty the caches.
                gc.collect()
            start = clock()
            for _ in range(calls):
                function()
            best[name] = min(best[name], (clock() - start) / calls)
    return best


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def durations(best):
    return ", ".join(f"{name} {duration(seconds)}" for name, seconds in best.items())


def report(ratios):
    """Print a Markdown table, and return whether every target holds."""
    print("| Work | Ratio | Target | Holds | Figures |\n|---|---|---|---|---|", flush=True)
    all_hold = True
    for ratio in ratios:
        bounds = (("≥", ratio.at_least), ("≤", ratio.at_most))
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        verdict = ("yes" if ratio.holds else "**no**") if target else ""
        cells = (ratio.work, f"{ratio.value:.3g}", target, verdict, ratio.detail)
        print(f"| {' | '.join(cells)} |", flush=True)
        all_hold &= ratio.holds
    return all_hold
