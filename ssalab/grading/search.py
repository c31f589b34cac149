"""Finds the smallest case on which an answer fails. Hypothesis generates and shrinks the cases.

Whether an answer passes depends on the seed alone. The clock only limits how long we go on
shrinking a case that has failed already.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from random import Random
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ssalab.grading.specification import Effort, Wrong

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")
SHRINKING_SECONDS = 0.7


class _OutOfTime(BaseException):
    """Not an Exception, so that Hypothesis lets it through."""


class Cases(Generic[T]):
    """The corners that must be tried whatever chance does, and then `count` generated cases."""

    def __init__(
        self, strategy: SearchStrategy[T], corners: Sequence[T], count: int, seed: int
    ) -> None:
        self.strategy, self.corners, self.count, self.seed = strategy, corners, count, seed
        self._generated: list[T] | None = None

    def __iter__(self) -> Iterator[T]:
        yield from self.corners
        if self._generated is None:
            self._generated = generate(self.strategy, self.count, self.seed)
        yield from self._generated

    def require(self, test: Callable[[T], object], effort: Effort) -> int:
        """Raise the `Wrong` that `test` raises on the smallest case, or return how many passed."""
        passed = 0
        for case in self:
            effort.on_case()
            try:
                test(case)
            except Wrong as wrong:
                failures = [wrong, *self._shrinking_failures(test)] if effort.shrink else [wrong]
                raise min(failures[-1], wrong, key=lambda each: len(str(each.finding))) from None
            passed += 1
        return passed

    def _shrinking_failures(self, test: Callable[[T], object]) -> list[Wrong]:
        failures: list[Wrong] = []
        deadline = time.process_time() + SHRINKING_SECONDS

        def fails(case: T) -> bool:
            if time.process_time() > deadline:
                raise _OutOfTime
            try:
                test(case)
            except Wrong as wrong:
                failures.append(wrong)
                return True
            return False

        with suppress(_OutOfTime):
            _find(self.strategy, fails, self.count, self.seed)
        return failures


def generate(strategy: SearchStrategy[T], count: int, seed: int) -> list[T]:
    cases: list[T] = []
    _find(strategy, cases.append, count, seed)
    return cases


def _find(strategy: SearchStrategy[T], wanted: Callable[[T], Any], count: int, seed: int) -> None:
    import hypothesis  # It is slow to import, and a notebook leaves all this to its worker.

    settings = hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,  # The seed does that, and lets grading choose other cases.
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    # An answer that fails only now and then is flaky, and has failed all the same.
    with (
        _without_surroundings(),
        suppress(hypothesis.errors.NoSuchExample, hypothesis.errors.Flaky),
    ):
        hypothesis.find(strategy, wanted, settings=settings, random=Random(seed))


@contextmanager
def _without_surroundings() -> Iterator[None]:
    """Hypothesis likes to try constants from whatever source files are loaded. Here it must not,
    or one seed would give other cases after another import."""
    from hypothesis.internal.conjecture import providers

    internals = vars(providers)
    collect = internals.get("_get_local_constants")
    if collect is not None:
        internals["_get_local_constants"] = internals["Constants"]
    try:
        yield
    finally:
        if collect is not None:
            internals["_get_local_constants"] = collect
