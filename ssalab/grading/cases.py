"""Turns a list of inputs into cases to try.

Hypothesis draws most cases, and can shrink those. The corners are not left to chance: each of
the sizes 0, 1, 2, 3, two primes and the largest meets each flavour of data and each setting.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from ssalab.grading.inputs import Input
from ssalab.grading.search import Cases, generate

Setting = Mapping[str, Any]  # options for ssalab.interpret, such as {"vscale": 2}

# Each keeps a part of an input's numbers. Where it would keep none, it keeps them all.
FLAVOURS: list[Callable[[Any], bool]] = [
    math.isfinite,
    lambda number: number < 0 and math.isfinite(number),
    lambda number: number > 0 and math.isfinite(number),
    lambda number: number in (0, 1, -1) or not math.isfinite(number),
    lambda number: number == 0,
    lambda number: number == 0 and math.copysign(1, number) < 0,
    lambda number: number == -math.inf,
    lambda number: number == math.inf,
    lambda number: True,
]
SIZE_LEVELS = 7
ELEMENTS_DRAWN = 10  # The rest of a long array comes from one seed, which is much quicker.


@dataclass
class Case:
    arguments: list[Any] = field(default_factory=list)
    setting: Setting = field(default_factory=dict)
    # {2: (0, 3)}: argument 2 starts at element 3 of argument 0.
    overlaps: dict[int, tuple[int, int]] = field(default_factory=dict)

    def fresh_arguments(self) -> list[Any]:
        """A copy for one run to change, in which the arrays that overlap share their memory."""
        copies = [deepcopy(argument) for argument in self.arguments]
        for base in {base for base, _ in self.overlaps.values()}:
            starts = {at: start for at, (other, start) in self.overlaps.items() if other == base}
            starts[base] = 0
            margin = max(copies[at].size for at in starts)
            memory = np.zeros(3 * margin, copies[base].dtype)
            for at, start in starts.items():
                view = memory[margin + start :][: copies[at].size].reshape(copies[at].shape)
                view[...], copies[at] = copies[at], view
        return copies


class Source(Case):
    """A case being made, and the choices that it is made from."""

    def __init__(self, integer: Callable[[int, int], int], example: Callable[[Any], Any]) -> None:
        super().__init__()
        self.integer, self.example = integer, example
        self.size = integer
        self.sizes: dict[object, int] = {}
        self.flavour = FLAVOURS[0]

    @property
    def vscale(self) -> int:
        return int(self.setting.get("vscale", 1))

    def elements(self, pool: list[Any], count: int) -> list[Any]:
        pool = [number for number in pool if self.flavour(number)] or pool
        chosen = [pool[self.integer(0, len(pool) - 1)] for _ in range(min(count, ELEMENTS_DRAWN))]
        if rest := count - len(chosen):
            seed = self.integer(0, 255)
            chosen += Random(seed).choices(pool, k=rest) if seed else [pool[0]] * rest
        return chosen

    def case(self, inputs: Sequence[Input], setting: Setting, flavour: int) -> Case:
        self.setting, self.flavour = setting, FLAVOURS[flavour]
        for each in inputs:
            self.arguments.append(each.make(self))
        return Case(self.arguments, setting, self.overlaps)


def cases_for(
    inputs: Sequence[Input], settings: Sequence[Setting], count: int, seed: int
) -> Cases[Case]:
    from hypothesis import strategies

    @strategies.composite
    def drawn(draw: Any) -> Case:
        source = Source(lambda low, high: draw(strategies.integers(low, high)), draw)
        setting = settings[source.integer(0, len(settings) - 1)]
        return source.case(inputs, setting, draw(strategies.sampled_from([0, 0, 0, 1, 3, -1])))

    return Cases(drawn(), corners(inputs, settings, seed), count, seed)


def corners(inputs: Sequence[Input], settings: Sequence[Setting], seed: int) -> list[Case]:
    """The smallest first."""
    chance = Random(seed)
    found: dict[str, Case] = {}

    def add(level: int | None, setting: Setting, flavour: int) -> None:
        source = Source(chance.randint, lambda each: chance.choice(_examples(each, seed)))
        source.size = lambda low, high: _corner_sizes(low, high)[
            chance.randrange(SIZE_LEVELS) if level is None else level
        ]
        case = source.case(inputs, setting, flavour)
        found.setdefault(repr([_exact(a) for a in case.arguments] + [setting, case.overlaps]), case)

    for level in range(SIZE_LEVELS):
        for setting in settings:
            add(level, setting, 0)
        # Large arrays are slow to interpret, so only small ones come in the rarer flavours.
        for flavour in range(1, len(FLAVOURS) if level < 4 else 3):
            add(level, chance.choice(settings), flavour)
    for _ in range(SIZE_LEVELS):
        add(None, chance.choice(settings), 0)  # sizes that differ from each other
    return sorted(
        found.values(), key=lambda case: sum(getattr(a, "size", 1) for a in case.arguments)
    )


def _corner_sizes(low: int, high: int) -> list[int]:
    def prime_up_to(number: int) -> int:
        primes = (
            n for n in range(number, 1, -1) if all(n % d for d in range(2, math.isqrt(n) + 1))
        )
        return next(primes, number)

    wanted = [low, low + 1, low + 2, low + 3, prime_up_to(high // 2), prime_up_to(high), high]
    return [min(max(size, low), high) for size in wanted]


@lru_cache(maxsize=32)
def _examples(strategy: Any, seed: int) -> list[Any]:
    return generate(strategy, 8, seed + 1)


def _exact(argument: Any) -> Any:
    return (argument.shape, argument.tobytes()) if isinstance(argument, np.ndarray) else argument
