"""Affine expressions, maps and sets: the index arithmetic that a compiler can reason about.

An expression is built from *dimensions* (d0, d1: things that vary, such as loop indices),
*symbols* (s0, s1: things that are fixed for the whole loop nest) and constants. As in MLIR,
`a - b` is stored as `a + b * -1`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ssalab.ir.diagnostics import commas

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}
DIVISIONS = ("floordiv", "ceildiv", "mod")


class AffineExpr:
    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        return combine("+", self, other)

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        return combine("*", self, other)

    def __neg__(self) -> AffineExpr:
        return self * -1

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return self + -other

    def walk(self) -> Iterator[AffineExpr]:
        yield self

    def substitute(self, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr]) -> AffineExpr:
        match self:
            case Dim(position):
                return dims[position]
            case Symbol(position):
                return symbols[position]
            case Binary(kind, left, right):
                return combine(
                    kind, left.substitute(dims, symbols), right.substitute(dims, symbols)
                )
        return self

    def linear_terms(self) -> dict[AffineExpr, int]:
        """This expression as a sum of coefficient * term. The constant part has the term `ONE`.

        A division, or a product with a symbol, stays whole as one term.
        """
        match self:
            case Const(value):
                terms: dict[AffineExpr, int] = {ONE: value}
            case Binary("+", left, right):
                terms = left.linear_terms()
                for term, factor in right.linear_terms().items():
                    terms[term] = terms.get(term, 0) + factor
            case Binary("*", left, Const(scale)):
                terms = {term: factor * scale for term, factor in left.linear_terms().items()}
            case _:
                terms = {self: 1}
        return {term: factor for term, factor in terms.items() if factor}

    def text(self, name: Callable[[AffineExpr], str] = str) -> str:
        """MLIR's spelling, with dimensions and symbols written by `name`."""
        return name(self)


@dataclass(frozen=True)
class Dim(AffineExpr):
    position: int

    def __str__(self) -> str:
        return f"d{self.position}"


@dataclass(frozen=True)
class Symbol(AffineExpr):
    position: int

    def __str__(self) -> str:
        return f"s{self.position}"


@dataclass(frozen=True)
class Const(AffineExpr):
    value: int

    def text(self, name: Callable[[AffineExpr], str] = str) -> str:
        # MLIR reads a minus sign as an operator, and 2**63 is too large for it to negate.
        return f"({self.value + 1} - 1)" if self.value == -(2**63) else str(self.value)

    __str__ = text


ONE = Const(1)


@dataclass(frozen=True)
class Binary(AffineExpr):
    kind: str
    left: AffineExpr
    right: AffineExpr

    def walk(self) -> Iterator[AffineExpr]:
        yield self
        yield from self.left.walk()
        yield from self.right.walk()

    def text(self, name: Callable[[AffineExpr], str] = str) -> str:
        def factor(expr: AffineExpr) -> str:
            return f"({expr.text(name)})" if isinstance(expr, Binary) else expr.text(name)

        def term(expr: AffineExpr) -> str:
            is_sum = isinstance(expr, Binary) and expr.kind == "+"
            return factor(expr) if is_sum else expr.text(name)

        match self:
            case Binary("+", left, Const(value)) if -(2**63) < value < 0:
                return f"{left.text(name)} - {-value}"
            case Binary("+", left, Binary("*", right, Const(value))) if -(2**63) < value < 0:
                return f"{left.text(name)} - {term(right * -value)}"
            case Binary("+", left, right):
                return f"{left.text(name)} + {term(right)}"
            case Binary("*", left, Const(-1)):
                return f"-{factor(left)}"
        return f"{factor(self.left)} {self.kind} {factor(self.right)}"

    __str__ = text


def wrap_index(value: int) -> int:
    """Index arithmetic is done in 64 bits."""
    return (value + 2**63) % 2**64 - 2**63


def combine(kind: str, left: AffineExpr, other: AffineExpr | int) -> AffineExpr:
    """`left KIND other`, with constants folded and moved to the right."""
    right = Const(other) if isinstance(other, int) else other
    match kind, left, right:
        case _, Const(a), Const(b) if kind not in DIVISIONS or b > 0:
            return Const(wrap_index(OPERATORS[kind](a, b)))
        case "+" | "*", Const(), _:
            return combine(kind, right, left)
        case ("+", _, Const(0)) | ("*" | "floordiv" | "ceildiv", _, Const(1)):
            return left
        case ("*", _, Const(0)) | ("mod", _, Const(1)):
            return Const(0)
        case "+" | "*", Binary(inner, rest, Const() as constant), Const() if inner == kind:
            return combine(kind, rest, combine(kind, constant, right))
    return Binary(kind, left, right)


def _header(dims: int, symbols: int) -> str:
    text = f"({commas(map(Dim, range(dims)))})"
    return text + (f"[{commas(map(Symbol, range(symbols)))}]" if symbols else "")


@dataclass(frozen=True)
class AffineMap:
    """A function from `dims` dimensions and `symbols` symbols to a tuple of indices."""

    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    @staticmethod
    def identity(rank: int) -> AffineMap:
        return AffineMap(rank, 0, tuple(map(Dim, range(rank))))

    @staticmethod
    def constant(*values: int) -> AffineMap:
        return AffineMap(0, 0, tuple(map(Const, values)))

    @property
    def inputs(self) -> int:
        return self.dims + self.symbols

    @property
    def constant_result(self) -> int | None:
        match self.results:
            case (Const(value),):
                return value
        return None

    def __str__(self) -> str:
        return f"affine_map<{_header(self.dims, self.symbols)} -> ({commas(self.results)})>"


@dataclass(frozen=True)
class IntegerSet:
    """The points where each result of `map` is zero (an equality) or not negative."""

    map: AffineMap
    equalities: tuple[bool, ...]

    def __str__(self) -> str:
        constraints = commas(
            f"{expr} {'==' if is_equality else '>='} 0"
            for expr, is_equality in zip(self.map.results, self.equalities, strict=True)
        )
        return f"affine_set<{_header(self.map.dims, self.map.symbols)} : ({constraints})>"
