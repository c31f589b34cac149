"""What every kind of exercise has in common: hints, and a way to judge an answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ssalab.grading.feedback import Feedback, Finding


class NotAttempted(Exception):
    """The answer is still what the assignment came with."""


class Wrong(Exception):
    """One way in which an answer is wrong."""

    def __init__(self, message: str, *shown: tuple[str, str], aspect: str = "Behaviour") -> None:
        super().__init__(message)
        self.finding = Finding(aspect, False, message, list(shown))


@dataclass(frozen=True)
class Effort:
    """Which inputs to generate, and whether to spend time on making a failing one small."""

    seed: int = 0
    shrink: bool = True
    on_case: Callable[[], object] = lambda: None  # a sign of life, for whoever watches


@dataclass(kw_only=True, eq=False)
class Specification:
    hints: Sequence[str] = ()

    def findings(self, answer: Any, effort: Effort) -> list[Finding]:
        raise NotImplementedError

    def judge(self, name: str, answer: Any, effort: Effort) -> Feedback:
        """Judge in this process. Only `check`, which uses a worker, is safe from any answer."""
        try:
            if answer is ...:
                raise NotAttempted
            findings = self.findings(answer, effort)
        except NotAttempted:
            findings = []
        except Wrong as wrong:
            findings = [wrong.finding]
        return Feedback(name, findings, list(self.hints))
