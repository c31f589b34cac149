"""Reads affine expressions, maps and sets."""

from __future__ import annotations

from collections.abc import Callable

from ssalab.ir import limits
from ssalab.ir.affine import (
    DIVISIONS,
    AffineExpr,
    AffineMap,
    Binary,
    Const,
    Dim,
    IntegerSet,
    Symbol,
    combine,
)
from ssalab.ir.diagnostics import Location, ParseError, did_you_mean
from ssalab.syntax.lexer import Lexer


def depth_of(expr: AffineExpr) -> int:
    return 1 + max(depth_of(expr.left), depth_of(expr.right)) if isinstance(expr, Binary) else 0


def has_dimension(expr: AffineExpr) -> bool:
    return any(isinstance(part, Dim) for part in expr.walk())


class ExpressionReader:
    """`variable` reads a dimension or symbol: a name in a map, or a %value in a subscript."""

    def __init__(self, lexer: Lexer, variable: Callable[[], AffineExpr]) -> None:
        self.lexer, self.variable = lexer, variable

    def sum(self) -> AffineExpr:
        """product ((`+` | `-`) product)*"""
        expr = self.product()
        while self.lexer.token in ("+", "-"):
            where, sign = self.lexer.here, 1 if self.lexer.advance() == "+" else -1
            expr = self.checked("+", expr, self.product() * sign, where)
        return expr

    def product(self) -> AffineExpr:
        """atom ((`*` | `floordiv` | `ceildiv` | `mod`) atom)*"""
        expr = self.atom()
        while self.lexer.token in ("*", *DIVISIONS):
            where, kind = self.lexer.here, self.lexer.advance()
            expr = self.checked(kind, expr, self.atom(), where)
        return expr

    def atom(self) -> AffineExpr:
        """integer | `-` atom | `(` sum `)` | variable"""
        lexer = self.lexer
        if lexer.at_number:
            return Const(lexer.integer())
        with lexer.nested():
            if lexer.accept("-"):
                return -self.atom()
            if not lexer.accept("("):
                return self.variable()
            expr = self.sum()
            lexer.expect(")")
            return expr

    def checked(self, kind: str, left: AffineExpr, right: AffineExpr, at: Location) -> AffineExpr:
        if kind != "+" and has_dimension(right) and (kind != "*" or has_dimension(left)):
            raise ParseError(
                f"this {'product' if kind == '*' else kind} is not affine",
                at,
                note="a dimension can be multiplied or divided only by a constant or a symbol",
                help="make a value that is fixed during the loop a symbol, as in symbol(%n),\n"
                "or compute the index with arith and use memref.load or memref.store",
            )
        expr = combine(kind, left, right)
        if depth_of(expr) > limits.AFFINE_DEPTH:
            what = f"an affine expression deeper than the limit of {limits.AFFINE_DEPTH} operators"
            raise self.lexer.unsupported(what, at=at)
        return expr


def _read_header(lexer: Lexer) -> tuple[int, int, ExpressionReader]:
    """`(` names `)` (`[` names `]`)?"""
    variables: dict[str, AffineExpr] = {}

    def declare(kind: Callable[[int], AffineExpr], first_position: int) -> None:
        if not lexer.at_word:
            raise lexer.expected("a name such as d0 or i")
        if lexer.token in variables:
            raise lexer.error(f"{lexer.token} is declared twice in this map")
        variable = kind(len(variables) - first_position)
        variables[lexer.advance()] = variable

    def use() -> AffineExpr:
        if not lexer.at_word:
            raise lexer.expected("an affine expression")
        if lexer.token not in variables:
            advice = did_you_mean(lexer.token, variables)
            raise lexer.error(
                f"{lexer.token} is not a dimension or symbol of this map", help=advice
            )
        return variables[lexer.advance()]

    dims = len(lexer.enclosed("(", lambda: declare(Dim, 0)))
    if lexer.token == "[":
        lexer.enclosed("[", lambda: declare(Symbol, dims))
    return dims, len(variables) - dims, ExpressionReader(lexer, use)


def read_map(lexer: Lexer) -> AffineMap:
    """header `->` `(` sum, ... `)`"""
    dims, symbols, reader = _read_header(lexer)
    lexer.expect("->")
    return AffineMap(dims, symbols, tuple(lexer.enclosed("(", reader.sum)))


def read_set(lexer: Lexer) -> IntegerSet:
    """header `:` `(` (sum (`>=` | `<=` | `==`) sum), ... `)`"""
    dims, symbols, reader = _read_header(lexer)

    def constraint() -> tuple[AffineExpr, bool]:
        left = reader.sum()
        if lexer.token not in (">", "<", "="):
            raise lexer.expected("'>=', '<=' or '=='")
        comparison = lexer.advance()
        if not lexer.accept("="):
            raise lexer.expected("'='", help="a set compares with >=, <= and == only")
        right = reader.sum()
        return right - left if comparison == "<" else left - right, comparison == "="

    lexer.expect(":")
    results, equalities = zip(*lexer.enclosed("(", constraint) or [(Const(0), True)], strict=True)
    return IntegerSet(AffineMap(dims, symbols, results), equalities)
