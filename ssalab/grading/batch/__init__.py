"""An instructor's tools, on top of nbgrader: `ssalab assign`, `ssalab grade` and `configure`."""

from importlib.util import find_spec

from ssalab.ir.diagnostics import Error

if find_spec("nbgrader") is None:
    raise Error("this needs nbgrader", help='install it with: pip install "ssalab[instructor]"')

from ssalab.grading.batch.assigning import assign
from ssalab.grading.batch.marking import grade
from ssalab.grading.batch.own_setup import configure

__all__ = ["assign", "configure", "grade"]
