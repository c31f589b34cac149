"""Attributes: the constant facts attached to an operation.

Where Python has the right value already, that is the attribute: a `str`, a `bool`, a `tuple` for
[a, b], a `dict` for {name = a}, a type, or an affine map. The rest are defined here.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ssalab.ir import numbers
from ssalab.ir.diagnostics import commas
from ssalab.ir.types import FloatType, ScalarType, Type, i1

Attribute = Any

BARE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")


@dataclass(frozen=True)
class Unit:
    """An attribute that says something just by being there, such as {llvm.noalias}."""

    def __str__(self) -> str:
        return "unit"


UNIT = Unit()


@dataclass(frozen=True)
class Number:
    """A number with a type. Floats are held as bits, so that -0.0 is not 0.0 and NaN is NaN."""

    bits: int
    type: ScalarType

    @staticmethod
    def of(value: float, type: ScalarType) -> Number:
        if isinstance(type, FloatType):
            return Number(numbers.float_to_bits(numbers.round_to(type, value), type), type)
        return Number(numbers.normalizer(type)(int(value)), type)

    @property
    def value(self) -> Any:
        if isinstance(self.type, FloatType):
            return numbers.float_from_bits(self.bits, self.type)
        return self.bits

    @property
    def literal(self) -> str:
        if not isinstance(self.type, FloatType):
            return attribute_text(bool(self.bits)) if self.type is i1 else str(self.bits)
        if math.isfinite(self.value):
            return numbers.shortest_decimal(self.value, self.type)
        return f"0x{self.bits:X}"  # MLIR has no word for infinity or NaN.

    def __str__(self) -> str:
        return self.literal if self.type is i1 else f"{self.literal} : {self.type}"


@dataclass(frozen=True)
class Dense:
    """The elements of a constant tensor or vector, row by row. A splat has just one."""

    elements: tuple[Number, ...]
    type: Type

    @property
    def is_splat(self) -> bool:
        return len(self.elements) == 1

    @property
    def literal(self) -> str:
        items = [element.literal for element in self.elements]
        if len(items) > 1:
            for size in reversed(self.type.static_shape):
                items = [f"[{commas(items[at : at + size])}]" for at in range(0, len(items), size)]
        return f"dense<{commas(items)}>"

    def __str__(self) -> str:
        return f"{self.literal} : {self.type}"


@dataclass(frozen=True)
class DenseArray:
    """A flat list of numbers, such as array<i32: 1, 0>."""

    element: ScalarType
    values: tuple[Any, ...]

    def __str__(self) -> str:
        literals = commas(Number.of(value, self.element).literal for value in self.values)
        return f"array<{self.element}{': ' if literals else ''}{literals}>"


@dataclass(frozen=True)
class SymbolRef:
    name: str

    def __str__(self) -> str:
        return "@" + name_text(self.name)


@dataclass(frozen=True)
class DialectAttribute:
    """An attribute that a dialect defines, such as #arith.fastmath<fast>, kept as its text."""

    name: str
    body: str | None = None

    def __str__(self) -> str:
        return f"#{self.name}" if self.body is None else f"#{self.name}<{self.body}>"


def string_text(text: str) -> str:
    """An MLIR string. Quotes, backslashes and unprintable bytes become hexadecimal escapes."""

    def escaped(character: str) -> str:
        if character.isprintable() and character not in '"\\':
            return character
        return "".join(f"\\{byte:02X}" for byte in character.encode("utf-8", "surrogateescape"))

    return '"' + "".join(map(escaped, text)) + '"'


def name_text(name: str) -> str:
    return name if BARE_NAME.fullmatch(name) else string_text(name)


def dictionary_text(entries: Mapping[str, Attribute]) -> str:
    items = (
        name_text(key) if isinstance(value, Unit) else f"{name_text(key)} = {attribute_text(value)}"
        for key, value in sorted(entries.items())
    )
    return "{" + commas(items) + "}"


def attribute_text(attribute: Attribute) -> str:
    match attribute:
        case bool():
            return "true" if attribute else "false"
        case str():
            return string_text(attribute)
        case tuple():
            return f"[{commas(map(attribute_text, attribute))}]"
        case dict():
            return dictionary_text(attribute)
    return str(attribute)
