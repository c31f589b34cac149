"""Shapes for the pictures that are laid out by hand. An attribute's _ stands for SVG's -."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

FONT = "Menlo,DejaVu Sans Mono,Consolas,monospace"


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    pairs = (
        (name.replace("_", "-"), f"{value:g}" if isinstance(value, float) else value)
        for name, value in attributes.items()
    )
    opening = tag + "".join(f' {name}="{value}"' for name, value in pairs)
    return f"<{opening}>{content}</{tag}>" if content else f"<{opening}/>"


def text(x: float, y: float, words: object, **style: object) -> str:
    return element("text", escape(str(words)), x=x, y=y, **style)


def centred(x: float, y: float, words: object, **style: object) -> str:
    return text(x, y, words, text_anchor="middle", **style)


def box(x: float, y: float, width: float, height: float, **style: object) -> str:
    return element("rect", x=x, y=y, width=width, height=height, **style)


def document(
    shapes: Iterable[str], width: float, height: float, font: str = FONT, font_size: int = 11
) -> str:
    return element(
        "svg",
        "".join(shapes),
        xmlns="http://www.w3.org/2000/svg",
        width=round(width),
        height=round(height),
        viewBox=f"0 0 {round(width)} {round(height)}",
        font_family=font,
        font_size=font_size,
    )
