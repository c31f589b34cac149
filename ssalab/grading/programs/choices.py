"""Where the generator's decisions come from: Hypothesis, which can shrink them, or a plain seed.

Every decision is a number from 0 up, and 0 always means the simplest thing.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from hypothesis import strategies as st

from ssalab.ir.attributes import Number
from ssalab.ir.types import FloatType, ScalarType

T = TypeVar("T")

PLAIN_INTEGERS = (0, 1, 2, -1, 3, 4, 8, -2, 5, 7, -7, 16, 100)
PLAIN_FLOATS = (0.0, 1.0, 2.0, -1.0, 0.5, 0.1, 3.0, -2.5, 1000.0, 0.3)


class Choices:
    def below(self, limit: int) -> int:
        raise NotImplementedError

    def together(self, step: Callable[[], T]) -> T:
        """Run `step`, whose decisions belong together, so that shrinking can drop them all."""
        return step()

    def integer(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def chance(self, probability: float) -> bool:
        return self.below(100) >= 100 - 100 * probability

    def pick(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def number(self, type: ScalarType) -> Any:
        """A number of `type`: mostly a plain one, and now and then one from the edge."""
        options: Sequence[float]
        if isinstance(type, FloatType):
            largest = math.ldexp(2 - 2.0 ** (1 - type.precision), type.max_exponent)
            tiniest = math.ldexp(1, 2 - type.max_exponent - type.precision)
            edges = (-0.0, math.inf, -math.inf, math.nan, largest, tiniest, 2.0**type.precision)
            options = PLAIN_FLOATS * 3 + edges
        else:
            top = 2 ** (type.width - 1)
            options = PLAIN_INTEGERS * 2 + (2, 1, top - 1, -top, top // 2, top // 3, 1 - top)
        return Number.of(self.pick(options), type).value


class Seeded(Choices):
    def __init__(self, seed: int | str) -> None:
        self.random = random.Random(seed)

    def below(self, limit: int) -> int:
        return self.random.randrange(limit)


class Drawn(Choices):
    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw
        self.steps: list[Callable[[], Any]] = []
        self.one_step = st.none().map(lambda _: self.steps.pop()())

    def below(self, limit: int) -> int:
        return self.draw(_integers_below(limit))

    def together(self, step: Callable[[], T]) -> T:
        self.steps.append(step)
        result: T = self.draw(self.one_step)
        return result


@cache
def _integers_below(limit: int) -> st.SearchStrategy[int]:
    return st.integers(0, limit - 1)
