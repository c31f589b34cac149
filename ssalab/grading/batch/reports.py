"""What `ssalab grade` writes for people: the table of grades, and a feedback page for each student.

A page is built from text alone. It shows no test cell, since one may hold hidden tests, and none
of the HTML that a student's cell put out.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping
from html import escape
from typing import NamedTuple

from nbgrader.utils import is_grade, is_solution

from ssalab.grading.batch.assigning import Cell, Notebook
from ssalab.grading.batch.executing import verdicts
from ssalab.grading.batch.restoring import is_test

HIDDEN = "BEGIN HIDDEN TESTS"
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font-family: system-ui, sans-serif }}
body {{ max-width: 56rem; margin: 2rem auto; padding: 0 1rem }}
h2 {{ font-size: 1.1rem; margin-top: 2rem }}
body > pre {{ padding: 8px; overflow-x: auto; background: rgba(128, 128, 128, .12) }}
</style>
<h1>{title}</h1>
<p><b>{points:g} of {possible:g} points.</b> Status: {status}</p>
{sections}
</html>
"""


class Row(NamedTuple):
    """Its fields are the columns of grades.csv. A later release may add one, at the end."""

    student: str
    assignment: str
    points: float
    possible: float
    status: str


def grades_csv(rows: Iterable[Row]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(Row._fields)
    for row in sorted(rows):
        writer.writerow(_as_text(each) if isinstance(each, str) else f"{each:g}" for each in row)
    return table.getvalue().encode(errors="backslashreplace")


def _as_text(field: str) -> str:
    """A spreadsheet would run a field that starts like a formula. An apostrophe stops that."""
    return f"'{field}" if field.lstrip().startswith(("=", "+", "-", "@")) else field


def feedback_page(row: Row, notebook: Notebook | None, scores: Mapping[str, float]) -> bytes:
    sections, answers = [], []
    for cell in notebook.cells if notebook else ():
        if is_solution(cell):
            answers.append(f"<pre>{escape(cell.source)}</pre>{_errors(cell)}")
        if is_grade(cell) or cell.metadata.get("nbgrader", {}).get("task"):
            marks = cell.metadata.nbgrader
            cards = verdicts(cell) if is_test(cell) else []
            name = cards[0].name if cards else marks.grade_id
            heading = f"<h2>{escape(name)}: {scores[marks.grade_id]:g} of {marks.points:g}</h2>"
            outcome = [card._repr_html_() for card in cards]
            failure = _errors(cell) if is_test(cell) and all(cards) else ""
            sections.append("\n".join([heading, *answers, *outcome, failure]))
            answers = []
    title = escape(f"{row.assignment}: {row.student}")
    fields = row._asdict() | {"status": escape(row.status), "sections": "\n".join(sections)}
    return PAGE.format(title=title, **fields).encode(errors="backslashreplace")


def _errors(cell: Cell) -> str:
    errors = [output for output in cell.get("outputs", ()) if output.output_type == "error"]
    if errors and HIDDEN in cell.source:
        return "<p>A test in this cell failed.</p>"
    return "".join(f"<pre>{escape(f'{e.ename}: {e.evalue}'[:2000])}</pre>" for e in errors)
