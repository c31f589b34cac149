"""What each of the course's exercises asks for. The answers are not here.

The exercise "03.promote" is the variable `promote` in lesson03.py. Saved notebooks hold these
names, so a name that has been released is never changed, removed or given another meaning.
"""

from __future__ import annotations

import pkgutil
from importlib import import_module

from ssalab.grading.specification import Specification
from ssalab.ir.diagnostics import ArgumentError, commas, did_you_mean


def lessons() -> list[str]:
    return sorted(module.name.removeprefix("lesson") for module in pkgutil.iter_modules(__path__))


def exercises_of(lesson: str) -> dict[str, Specification]:
    """The exercises of an assignment such as "03", by name and in order."""
    if lesson not in lessons():
        message = f"there is no assignment {lesson!r:.40}"
        raise ArgumentError(message, note=f"there are {commas(lessons())}")
    variables = vars(import_module(f"{__name__}.lesson{lesson}"))
    return {
        f"{lesson}.{name}": value
        for name, value in variables.items()
        if isinstance(value, Specification) and not name.startswith("_")
    }


def find(name: str) -> Specification:
    lesson = name.partition(".")[0]
    searched = [lesson] if lesson in lessons() else lessons()
    known = {key: value for each in searched for key, value in exercises_of(each).items()}
    if name not in known:
        raise ArgumentError(f"there is no exercise {name!r:.60}", help=did_you_mean(name, known))
    return known[name]
