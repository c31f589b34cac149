"""What the pictures of a program share: choosing functions, Graphviz tables, and size limits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from ssalab.dialects.builtin import Module
from ssalab.ir import limits
from ssalab.ir.core import Operation
from ssalab.ir.diagnostics import ArgumentError
from ssalab.passes.pipeline import require_module
from ssalab.views.pictures import graph_picture
from ssalab.views.view import View, notice, side_by_side, stack

T = TypeVar("T")
Arrow = TypeVar("Arrow", bound=tuple[Any, ...])
ARROW_ROWS = 2_500
FUNCTIONS = 8
LINE_WIDTH = 100


class Drawing(NamedTuple):
    """A Graphviz graph, what it is of, its facts as text, and what did not fit."""

    graph: Any
    alt: str
    facts: list[str]
    cut: str = ""

    def view(self) -> View:
        if len(self.graph.body) > limits.PICTURE_NODES:  # A rough layout, since a fine one is slow.
            self.graph.attr(splines="line", nslimit="0.3", nslimit1="0.3", mclimit="0.05")
        shown = graph_picture(self.graph, self.alt, "\n".join(self.facts))
        return stack(notice(self.cut.strip()), shown) if self.cut else shown


def functions_of(module: Module, name: str | None) -> list[Operation]:
    """The function called `name`, or else every function. Those of the llvm dialect count."""
    require_module(module)
    if name is not None and not isinstance(name, str):
        raise ArgumentError(f'name the function with a str such as "main", not {name!r:.40}')
    found = [op for op in module.body.ops if op.name.endswith(".func") and op.regions[0].blocks]
    chosen = [op for op in found if name is None or name_of(op) == "@" + name.removeprefix("@")]
    return chosen or [module.function(name or "main")]  # which raises, with advice


def name_of(function: Operation) -> str:
    return f"@{function.attributes['sym_name']}"


def plain_name(module: Module, name: str) -> str:
    """The name by which an engine knows the function, whether or not `name` has its @."""
    return name_of(functions_of(module, name)[0]).removeprefix("@")


def for_each(functions: Sequence[Operation], draw: Callable[[Operation], View]) -> View:
    views = [draw(function) for function in functions[:FUNCTIONS]]
    if len(functions) > FUNCTIONS:
        views.append(notice(f"Only {FUNCTIONS} of {len(functions):,} functions are drawn."))
    return views[0] if len(views) == 1 else side_by_side(views)


def that_fit(items: Sequence[T], noun: str) -> tuple[Sequence[T], str]:
    """As many of `items` as a picture may hold, and a notice if that is not all."""
    limit = limits.PICTURE_NODES
    cut = f"Only the first {limit} of {len(items):,} {noun} are drawn."
    return items[:limit], cut if len(items) > limit else ""


def arrows_that_fit(arrows: Iterable[Arrow], nodes: Sequence[object]) -> tuple[list[Arrow], str]:
    """Those (source, target, ...) that join `nodes`, less the longest if there are too many.

    Graphviz's time grows with the total length of the arrows, counted in rows that they pass.
    """
    row = {node: position for position, node in enumerate(nodes)}
    inside = [arrow for arrow in arrows if arrow[0] in row and arrow[1] in row]
    lengths = [abs(row[arrow[0]] - row[arrow[1]]) + 1 for arrow in inside]
    shortest_first = sorted(range(len(inside)), key=lengths.__getitem__)
    totals = accumulate(lengths[at] for at in shortest_first)
    kept = sorted(shortest_first[: sum(total <= ARROW_ROWS for total in totals)])
    cut = f" {len(inside) - len(kept):,} long arrows are left out."
    return [inside[at] for at in kept], cut if len(kept) < len(inside) else ""


def clipped(text: str, width: int = LINE_WIDTH) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def cell(lines: Sequence[str], fill: str = "", align: str = "left") -> str:
    """A cell of a Graphviz table. Whatever `lines` hold stays text."""
    plain = ("".join(c if c.isprintable() else "?" for c in clipped(line)) for line in lines)
    text = "<br/>".join(escape(line or " ").replace("\\", "\\\\") for line in plain)
    ground = f' bgcolor="{fill}"' if fill else ""
    return f'<td align="{align}" balign="left"{ground}>{text}</td>'


def box(cells: Sequence[str], colour: str = "#666666", border: int = 1, padding: int = 3) -> str:
    """A Graphviz table with one column."""
    style = f'border="{border}" color="{colour}" cellborder="0" cellspacing="0"'
    rows = "".join(f"<tr>{item}</tr>" for item in cells)
    return f'<table {style} cellpadding="{padding}">{rows}</table>'
