"""Right and wrong answers to the course's exercises: in lessonNN.py, a variable for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass
class Answers:
    right: Sequence  # at least two that differ from each other and from the solution
    wrong: Sequence  # at least two pairs: an answer, and words that its feedback must hold
    hard_coded: object  # valid, and right for one input at most; for a prediction, a blind guess
    # Mutants of the solution that are right too: their description (`*` matches anything), and why.
    equivalent: Mapping[str, str] = field(default_factory=dict)


def changed(text, *pairs):
    """`changed(text, old, new, old, new, ...)`, where each `old` must be there."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text
