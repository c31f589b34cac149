"""Things to look at in a notebook: code, tables, pictures and steppers."""

from ssalab.views.measure import counts_table, timings
from ssalab.views.view import code, side_by_side, stack, table, varies
from ssalab.views.widgets import slider

__all__ = ["code", "counts_table", "side_by_side", "slider", "stack", "table", "timings", "varies"]
