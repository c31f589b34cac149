"""Draws vectors as rows of cells. An idle lane is hollow and dashed, and in brackets as text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ssalab.dialects.faults import Poison
from ssalab.views import svg
from ssalab.views.pictures import pale, picture
from ssalab.views.values import short_number
from ssalab.views.view import BLUE, GREEN, ORANGE, View

LANES_IN_A_LINE, MOST_LANES = 16, 64
CHARACTER, HEIGHT, GAP, MARGIN = 6.7, 19, 3, 8  # in pixels
MASK, MEMORY, COMPUTED = ORANGE, BLUE, GREEN
IDLE = {"fill": "none", "stroke": "#999", "stroke_dasharray": "2"}


class Row(NamedTuple):
    label: str
    cells: Sequence[str]
    active: Sequence[bool]
    colour: str

    @staticmethod
    def of(label: str, values: Any, colour: str, mask: Any = None) -> Row:
        cells = [_number(value) for value in np.ravel(values).tolist()]
        active = (
            [True] * len(cells) if mask is None else [flag in (1, -1) for flag in np.ravel(mask)]
        )
        return Row(label, cells, active, colour)

    @staticmethod
    def mask(label: str, flags: Any) -> Row:
        active = [flag in (1, -1) for flag in np.ravel(flags)]
        return Row(label, [str(int(flag)) for flag in active], active, MASK)

    def __str__(self) -> str:
        pairs = zip(self.cells[:MOST_LANES], self.active, strict=False)
        return f"  {self.label}: " + " ".join(c if on else f"({c})" for c, on in pairs)


def _number(value: Any) -> str:
    return "?" if isinstance(value, Poison) else short_number(value, 4)


def grid(items: Sequence[Row | str], alt: str) -> View:
    """Rows, under the headings that stand among them."""
    rows = [item for item in items if isinstance(item, Row)]
    left = MARGIN + CHARACTER * (max((len(row.label) for row in rows), default=0) + 3)
    pitch = CHARACTER * max([2, *(len(cell) for row in rows for cell in row.cells)]) + 7
    parts, y, width = [], float(MARGIN), 0.0
    for item in items:
        if isinstance(item, str):
            parts.append(svg.text(MARGIN, y + 15, item, font_weight="bold"))
            y, width = y + HEIGHT + GAP, max(width, MARGIN + CHARACTER * len(item))
            continue
        parts.append(svg.text(MARGIN + 10, y + 13, item.label))
        for lane, cell in enumerate(item.cells[:MOST_LANES]):
            line, column = divmod(lane, LANES_IN_A_LINE)
            x = left + column * pitch
            parts.append(_cell(x, y + line * HEIGHT, pitch, cell, item.active[lane], item.colour))
            width = max(width, x + pitch)
        y += HEIGHT * -(-min(len(item.cells), MOST_LANES) // LANES_IN_A_LINE) + GAP
    drawing = svg.document(parts, width + MARGIN, y + MARGIN)
    return picture(drawing, alt, "\n".join(map(str, items)))


def _cell(x: float, y: float, pitch: float, text: str, is_active: bool, colour: str) -> str:
    look = {"fill": pale(colour, 0.22), "stroke": colour} if is_active else IDLE
    frame = svg.box(round(x), round(y), round(pitch - 2), HEIGHT - 2, **look)
    ink = {} if is_active else {"fill": "#767676"}
    return frame + svg.centred(round(x + pitch / 2 - 1), y + 12.5, text, **ink)


def abridged(trips: Sequence[Sequence[Row | str]], most: int) -> list[Row | str]:
    """The rows of every trip, or of the first ones and the last if there are more than `most`."""
    if len(trips) > most:
        trips = [*trips[: most - 1], [f"... {len(trips) - most:,} more ..."], trips[-1]]
    return [item for trip in trips for item in trip]
