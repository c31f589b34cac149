"""Finds each student's notebook, even where it was renamed or moved, and reads it with care."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import from_dict

from ssalab.grading.batch.assigning import Assignment, Notebook, files_under
from ssalab.grading.batch.restoring import origins

LARGEST_NOTEBOOK = 100 * 2**20


@dataclass
class Submission:
    student: str
    assignment: Assignment
    path: Path | None = None  # None if there is nothing to grade, and then `problem` says why
    problem: str = ""
    notes: list[str] = field(default_factory=list)
    is_absent: bool = False  # There is no trace of this assignment in the student's folder.


class Corrupt(Exception):
    pass


def read_submitted(path: Path) -> Notebook:
    """Just the cells. nbformat would refuse a notebook over metadata that grading never reads."""
    try:
        if path.stat().st_size > LARGEST_NOTEBOOK:
            raise Corrupt(f"is larger than {LARGEST_NOTEBOOK // 2**20} MB")
        if not (content := path.read_bytes()).strip():
            raise Corrupt("is empty")
        if b"\n<<<<<<< " in content:
            raise Corrupt("has the marks of a git merge conflict in it")
        if re.match(rb"(?i)\s*<(!doctype|html)", content):
            raise Corrupt("is a web page, and not a notebook")
        cells = [
            cell | {"source": "".join(cell["source"]), "cell_type": str(cell["cell_type"])}
            for cell in json.loads(content)["cells"]
        ]
        for cell in cells:
            cell["source"] = cell["source"].encode(errors="replace").decode()
            cell.pop("outputs", None)
        return from_dict({"cells": cells})  # type: ignore[no-untyped-call]
    except OSError as error:
        raise Corrupt(f"cannot be read ({error.strerror})") from None
    except (ValueError, RecursionError):
        raise Corrupt("is not valid JSON, and may have been cut short") from None
    except (TypeError, KeyError):
        raise Corrupt("is not a Jupyter notebook") from None


def submissions_of(folder: Path, assignments: Sequence[Assignment]) -> list[Submission]:
    """One for each assignment. `folder` is one student's."""
    names = {assignment.name for assignment in assignments}
    found: dict[Path, Notebook | Corrupt] = {}
    for path in files_under(folder):
        if ".ipynb" in path.name.lower():  # A browser may save one as NAME.ipynb.json.
            try:
                found[path] = read_submitted(path)
            except Corrupt as fault:
                found[path] = fault
    return [_choose(folder, assignment, found, names) for assignment in assignments]


def _choose(
    folder: Path, assignment: Assignment, found: dict[Path, Notebook | Corrupt], names: set[str]
) -> Submission:
    name, submission = assignment.name, Submission(folder.name, assignment)
    expected = folder / name / f"{name}.ipynb"
    work: dict[Path, int] = {}
    problems = []
    for path, notebook in found.items():
        place = path.relative_to(folder)
        labels = {*place.parts, path.stem} & names  # the assignments that its path names
        if isinstance(notebook, Corrupt):
            if name in labels or not labels:
                problems.append(f"corrupt: {place.as_posix()} {notebook}")
        elif _is_version_of(notebook, assignment, is_labelled=name in labels):
            given = {cell.source for cell in assignment.released.cells}
            work[path] = sum(cell.source not in given for cell in notebook.cells)
        elif name in labels:
            problems.append(f"wrong notebook: {place.as_posix()} has no cell of this assignment")
    if not work:
        has_trace = (folder / name).exists() or any(name in problem for problem in problems)
        others = [path.name for path in files_under(folder / name)]
        others += [p.name for p in sorted(folder.iterdir()) if p.stem == name and p.is_file()]
        detail = f" (there is only {', '.join(others[:3])})" if others else ""
        submission.problem = next(iter(problems), f"missing: no notebook for {name}{detail}")
        submission.is_absent = not has_trace
        return submission
    # The one in the right place counts, unless it is untouched and a copy holds the work.
    best = max(work, key=lambda path: (path == expected and work[path] > 0, work[path]))
    submission.path = best = expected if work.get(expected) == work[best] else best
    if best != expected:
        submission.notes.append(f"found as {best.relative_to(folder).as_posix()}")
    if len(work) > 1:
        submission.notes.append(f"chosen from {len(work)} notebooks")
    return submission


def _is_version_of(notebook: Notebook, assignment: Assignment, is_labelled: bool) -> bool:
    """Assignments may have a few cells in common, so without its name one needs most of them."""
    shared = set(origins(notebook, assignment)) - {None}
    return bool(shared) if is_labelled else 2 * len(shared) > len(assignment.released.cells)
