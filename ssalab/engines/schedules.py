"""The orders in which the interpreter can run a parallel loop.

A correct loop gives one answer in all of them, apart from rounding. With the values a, b, c and d:

    ordered    (((init a) b) c) d
    reversed   (((init d) c) b) a
    tree       init ((a b) (c d))
    shuffled   (((init c) a) d) b      or another order, which the seed decides
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from random import Random
from typing import Any

from ssalab.dialects.machine import RegionRunner
from ssalab.dialects.reductions import as_tree
from ssalab.engines.memory import Memory, Watcher
from ssalab.engines.races import RaceDetector
from ssalab.ir.core import Operation
from ssalab.ir.diagnostics import ArgumentError, commas, did_you_mean

SCHEDULES = ("ordered", "reversed", "tree", "shuffled")
Combine = Callable[[Any, Any], Any]


class Schedule:
    def __init__(self, name: str = "ordered", seed: int = 0) -> None:
        if not isinstance(name, str) or name not in SCHEDULES:
            message = f"the schedule is one of {commas(SCHEDULES)}, not {name!r:.40}"
            raise ArgumentError(message, help=did_you_mean(str(name), SCHEDULES, cutoff=0.6))
        if not isinstance(seed, Integral):
            raise ArgumentError(f"the seed is a whole number, not {seed!r:.40}")
        self.name: str = name
        self.seed: int = int(seed)
        self.random: Random | None = None

    def restart(self) -> None:
        """Make the next call shuffle as the first one did."""
        self.random = None

    def order(self, size: int) -> Iterable[int]:
        """The numbers below `size`, in the order in which they run."""
        if self.name == "shuffled":
            return self._shuffled(size)
        return range(size)[:: -1 if self.name == "reversed" else 1]

    def _shuffled(self, size: int) -> Iterator[int]:
        """Fisher and Yates's shuffle, one number at a time, since `size` may be huge."""
        random = self.random = self.random or Random(self.seed)
        moved: dict[int, int] = {}
        for position in range(size):
            chosen = random.randrange(position, size)
            yield moved.get(chosen, chosen)
            moved[chosen] = moved.get(position, position)

    def points(self, box: Sequence[range]) -> Iterator[tuple[int, ...]]:
        """Each point of `box`. In order, the last index changes fastest."""
        sizes = [max(0, -((axis.start - axis.stop) // axis.step)) for axis in box]
        for number in self.order(math.prod(sizes)):
            point = []
            for axis, size in zip(reversed(box), reversed(sizes), strict=True):
                number, trip = divmod(number, size)
                point.append(axis.start + trip * axis.step)
            yield tuple(reversed(point))

    def reduce(
        self, inits: Sequence[Any], offers: Iterable[Sequence[Any]], combiners: Sequence[Combine]
    ) -> Sequence[Any]:
        """Combine the inits with what each iteration offers, position by position."""

        def combine(left: Sequence[Any], right: Sequence[Any]) -> Sequence[Any]:
            return [f(a, b) for f, a, b in zip(combiners, left, right, strict=True)]

        if self.name == "tree" and combiners:
            leaves = list(offers)
            return combine(inits, as_tree(leaves, combine)) if leaves else inits
        for offer in offers:
            inits = combine(inits, offer)
        return inits


def iterations(
    memory: Memory, loop: Operation, points: Iterable[tuple[int, ...]], body: RegionRunner
) -> Iterator[Sequence[Any]]:
    """What `body` offers at each point, watched for races."""

    def describe(point: tuple[int, ...]) -> str:
        pairs = zip(loop.body.arguments, point, strict=True)
        return f"iteration ({commas(f'{i} = {at}' if i.name else at for i, at in pairs)})"

    races = RaceDetector(
        describe,
        f"the iterations of the {loop.name} on line {loop.location.line} may run at the same time",
        "combine values with a reduction or memref.atomic_rmw, or use a sequential loop",
    )
    unwatched = memory.watchers
    watched: list[Watcher] = [*unwatched, races]
    for point in points:
        races.worker, memory.watchers = point, watched
        try:
            offer = body(point)
        finally:
            memory.watchers = unwatched
        yield offer
