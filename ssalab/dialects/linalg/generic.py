"""linalg.generic, which spells out all three parts. Any other linalg operation is short for one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ssalab.dialects.linalg.structured import LinalgOp
from ssalab.dialects.properties import REQUIRED, Instance, Property
from ssalab.ir.affine import AffineMap
from ssalab.ir.attributes import Attribute, DialectAttribute, attribute_text
from ssalab.ir.core import Operation, types_of
from ssalab.syntax.parser import Parser
from ssalab.syntax.printer import Printer

ITERATORS = {
    word: DialectAttribute("linalg.iterator_type", word) for word in ("parallel", "reduction")
}


class Maps(Property[tuple[AffineMap, ...]]):
    description = "a list of affine maps"

    def __init__(self, default: Any = REQUIRED) -> None:
        super().__init__(default=default)

    def decode(self, attribute: Attribute) -> tuple[AffineMap, ...] | None:
        is_list = isinstance(attribute, tuple) and all(isinstance(m, AffineMap) for m in attribute)
        return attribute if is_list else None


class Iterators(Property[tuple[str, ...]]):
    description = 'a list of "parallel" and "reduction"'

    def decode(self, attribute: Attribute) -> tuple[str, ...] | None:
        if not isinstance(attribute, tuple):
            return None
        words = [w for item in attribute for w, full in ITERATORS.items() if item in (w, full)]
        return tuple(words) if len(words) == len(attribute) else None

    def encode(self, value: tuple[str, ...]) -> Attribute:
        return tuple(ITERATORS[word] for word in value)


class Generic(LinalgOp):
    names = ("linalg.generic",)
    example = (
        '{indexing_maps = [...], iterator_types = ["parallel"]}\n'
        "    ins(%x : TYPE) outs(%init : TYPE) {\n"
        "^bb0(%element: f32, %old: f32):\n  linalg.yield %new : f32\n} -> TYPE"
    )
    indexing_maps = Maps()
    iterator_types = Iterators()
    doc = Instance(str, "a string", default="")
    library_call = Instance(str, "a string", default="")

    @property
    def maps(self) -> Sequence[AffineMap]:
        return self.indexing_maps

    @property
    def iterators(self) -> Sequence[str]:
        return self.iterator_types

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """dictionary ins-and-outs (`attrs` `=` dictionary)? region (`->` result-types)?"""
        attributes = parser.attribute() if parser.token[:1] == "#" else parser.dictionary()
        if not isinstance(attributes, dict) or not attributes:
            raise parser.expected("a dictionary with indexing_maps and iterator_types")
        operands = cls.read_operands(parser)
        if parser.accept("attrs"):
            parser.expect("=")
            attributes = attributes | parser.dictionary()
        body, types = parser.region(), parser.arrow_types()
        return cls.parsed(parser, *operands, types=types, regions=[body], attributes=attributes)

    def text(self, out: Printer) -> str:
        shown = ("indexing_maps", "iterator_types", "doc", "library_call")
        traits = {key: self.attributes[key] for key in shown if key in self.attributes}
        # On one line, as MLIR prints it, most of this would be off the edge of a notebook.
        newline = f"\n{out.indent}   "
        entries = (f"{key} = {attribute_text(value)}" for key, value in sorted(traits.items()))
        head = " {" + f",{newline} ".join(entries) + "}"
        head += newline + self.operands_text(out) if self.operands else ""
        head += self.attribute_text(*shown, keyword="attrs =")
        body = out.region(self.regions[0], arguments=True)
        return f"{head} {body}{out.arrow(types_of(self.results))}"
