"""Writes IR as MLIR 22 text, in each operation's custom form or in the one generic form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Protocol, cast

from ssalab.ir.attributes import Attribute, dictionary_text
from ssalab.ir.core import Block, Operation, Region, Value, signature_of, types_of
from ssalab.ir.diagnostics import commas
from ssalab.ir.types import Type, results_text
from ssalab.syntax.names import Names


class Printable(Protocol):
    """What the printer asks of an operation."""

    def text(self, out: Printer) -> str | None:
        """The custom form, after the operation's name. None asks for the generic form."""

    def encoded_attributes(self) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
        """The attributes that belong to the operation, and those merely attached to it."""


class Printer:
    """Prints parts of the program that `root` is in. `out[value]` is a value's or block's name."""

    def __init__(self, root: Operation, generic: bool = False) -> None:
        self.names = Names(next((op for op in (root, *root.ancestors()) if op.is_definition), root))
        self.generic = generic
        self.indent = ""

    def __getitem__(self, item: Value | Block) -> str:
        return self.names[item]

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self.names[value] for value in values])

    def typed(self, values: Sequence[Value]) -> str:
        """`%a, %b : f32, i32`, or nothing."""
        return f"{self.values(values)} : {commas(types_of(values))}" if values else ""

    def arguments(self, values: Iterable[Value]) -> str:
        """`%a: f32, %b: i32`"""
        return commas(f"{self[value]}: {value.type}" for value in values)

    def assignments(self, arguments: Iterable[Value], values: Iterable[Value]) -> str:
        """`%acc = %zero, %top = %low`"""
        return commas(f"{self[a]} = {self[v]}" for a, v in zip(arguments, values, strict=True))

    def arrow(self, types: Sequence[Type]) -> str:
        return f" -> {results_text(types)}" if types else ""

    def operation(self, op: Operation) -> str:
        custom = None if self.generic else cast(Printable, op).text(self)
        text = self._generic_form(op) if custom is None else _short_name(op) + custom
        if not op.results:
            return text
        stem, is_group, _ = self[op.results[0]].partition("#")
        return f"{f'{stem}:{len(op.results)}' if is_group else self.values(op.results)} = {text}"

    def _generic_form(self, op: Operation) -> str:
        properties, others = cast(Printable, op).encoded_attributes()
        text = f'"{op.name}"({self.values(op.operands)})'
        if op.successors:
            text += f"[{commas(self[block] for block in op.successors)}]"
        if properties:
            text += f" <{dictionary_text(properties)}>"
        if op.regions:
            text += f" ({commas(self.region(region, arguments=True) for region in op.regions)})"
        if others:
            text += f" {dictionary_text(others)}"
        return f"{text} : {signature_of(op)}"

    def label(self, block: Block) -> str:
        arguments = f"({self.arguments(block.arguments)})" if block.arguments else ""
        return f"{self[block]}{arguments}:"

    def region(self, region: Region, arguments: bool = False, implicit: bool = False) -> str:
        """`{ ... }`

        With `arguments`, the first block's arguments are shown in a label. With `implicit`, a
        terminator that says nothing is left out.
        """
        outer, lines = self.indent, ["{"]
        self.indent = inner = outer + "  "
        for position, block in enumerate(region.blocks):
            if position or (arguments and (block.arguments or block.first is None)):
                lines.append(self.line(block, outer + self.label(block)))
            ops = block.ops
            if implicit and not (ops[-1].operands or ops[-1].attributes):
                ops.pop()
            lines += [self.line(op, inner + self.operation(op)) for op in ops]
        self.indent = outer
        return "\n".join([*lines, outer + "}"])

    def line(self, owner: Operation | Block, text: str) -> str:
        """Every label and operation passes through here, for a subclass that wants to know."""
        return text


def _short_name(op: Operation) -> str:
    if op.name == "builtin.module":
        return "module"
    if op.name in ("func.return", "func.call") and op.parent and op.parent.name == "func.func":
        return op.name.removeprefix("func.")
    return op.name


def to_text(op: Operation, generic: bool = False) -> str:
    return Printer(op, generic).operation(op)


class _LineFinder(Printer):
    def __init__(self, root: Operation, generic: bool) -> None:
        super().__init__(root, generic)
        self.owners: list[Operation | Block] = []

    def line(self, owner: Operation | Block, text: str) -> str:
        # Strings are printed escaped, so a zero byte can only be this mark.
        self.owners.append(owner)
        return f"\0{len(self.owners) - 1}\0{text}"


def to_lines(op: Operation, generic: bool = False) -> list[tuple[str, Operation | Block | None]]:
    """The lines of `to_text(op)`, each with the operation or block that starts on it, if any."""
    finder = _LineFinder(op, generic)
    lines: list[tuple[str, Operation | Block | None]] = []
    for line in finder.line(op, finder.operation(op)).split("\n"):
        mark = re.match("\0([0-9]+)\0", line)
        lines.append((line[mark.end() :], finder.owners[int(mark[1])]) if mark else (line, None))
    return lines
