"""Affine maps applied to values: their rules, their syntax and their evaluation.

A *symbol* is a value that cannot change during a loop nest. A *dimension* is a symbol, the index of
an affine loop, or an affine function of those. Nothing else may enter a map, which is why a
compiler can tell exactly which elements a nest touches.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter

from ssalab.dialects import faults
from ssalab.dialects.arith import constant_value
from ssalab.dialects.base import Op
from ssalab.dialects.operands import fill_in
from ssalab.dialects.properties import Instance
from ssalab.ir.affine import (
    DIVISIONS,
    OPERATORS,
    AffineExpr,
    AffineMap,
    Binary,
    Const,
    Dim,
    Symbol,
    wrap_index,
)
from ssalab.ir.core import Operation, Value
from ssalab.ir.diagnostics import ParseError, commas, count
from ssalab.ir.types import index
from ssalab.ir.verifier import Context
from ssalab.syntax.affine_parser import ExpressionReader
from ssalab.syntax.parser import Parser
from ssalab.syntax.printer import Printer

SCOPES = ("func.func", "builtin.module", "gpu.launch")  # each starts a new world of symbols
AFFINE_LOOPS = ("affine.for", "affine.parallel")
DIM_OPS = ("memref.dim", "tensor.dim")


def map_property(key: str = "") -> Instance[AffineMap]:
    return Instance(AffineMap, "an affine map", key)


def is_valid(
    value: Value, role: str, user: Operation, proven: set[tuple[str, Value]] | None = None
) -> bool:
    """Whether `value` may be a "dimension" or a "symbol" (the `role`) in a map of `user`."""
    scope = next((op for op in user.ancestors() if op.name in SCOPES), None)
    seen: set[tuple[str, Value]] = set()
    waiting = [(role, value)]
    while waiting:
        role, value = claim = waiting.pop()
        if claim in seen or (proven and claim in proven):
            continue
        seen.add(claim)
        holder, op = value.block.parent if value.block else None, value.op
        if value.type is not index:
            return False
        if _is_outside_loops(value, scope):
            continue
        if op is None:
            is_index = holder and holder.name in AFFINE_LOOPS and _is_loop_index(value, holder)
            if not (role == "dimension" and is_index):
                return False
        elif op.name == "affine.apply":
            waiting += [(role, operand) for operand in op.operands]
        elif op.name in DIM_OPS and _is_outside_loops(op.operands[0], scope):
            continue
        elif op.name in DIM_OPS:
            size = _size_asked_for(op)
            if size is None:
                return False
            waiting += [("symbol", size)] if isinstance(size, Value) else []
        elif op.effects() or op.may_fault() or op.regions:
            return False
        else:
            waiting += [("symbol", operand) for operand in op.operands]
    if proven is not None:
        proven |= seen
    return True


def _is_outside_loops(value: Value, scope: Operation | None) -> bool:
    holder = value.block.parent if value.block else None
    return holder is scope or scope is None or not scope.contains(value)


def _size_asked_for(dim: Operation) -> int | Value | None:
    """What `memref.dim` gives, if an alloc or a subview states it."""
    source, axis = dim.operands[0], constant_value(dim.operands[1])
    maker = source.op
    is_stated = maker and maker.name in ("memref.alloc", "memref.subview")
    if not (maker and is_stated and axis is not None and 0 <= axis < source.type.rank):
        return None
    dynamic = [size for size in getattr(maker, "sizes", ()) if isinstance(size, Value)]
    return fill_in(source.type.shape, dynamic)[int(axis)]


def _is_loop_index(value: Value, loop: Operation) -> bool:
    return loop.name == "affine.parallel" or value is loop.body.arguments[0]


def verify_count(op: Op, map: AffineMap, operands: Sequence[Value]) -> None:
    if len(operands) != map.inputs:
        takes = f"{count(map.dims, 'dimension')} and {count(map.symbols, 'symbol')}"
        raise op.error(
            f"the map of {op.name} takes {takes}, but gets {count(len(operands), 'value')}"
        )


def verify_roles(op: Op, map: AffineMap, operands: Sequence[Value], context: Context) -> None:
    for position, value in enumerate(operands):
        role = "dimension" if position < map.dims else "symbol"
        if not is_valid(value, role, op, context.proven):
            note = "a symbol is fixed for the whole loop nest: a constant, a value defined outside "
            note += "all\nloops, or computed from those."
            if role == "dimension":
                note += (
                    " A dimension may also be an affine loop's index,\nor an affine.apply of one"
                )
            plain = op.name.replace("affine.", "memref." if op.effects() else "scf.")
            advice = f"use {plain}, which takes any index"
            if op.effects() and value.op and value.op.name in ("arith.addi", "arith.subi"):
                advice += ", or write the sum in the subscript, as in [%i + 1]"
            if role == "symbol" and is_valid(value, "dimension", op):
                advice = f"pass it as a dimension, as in affine_map<(d0) -> (d0)>({value})"
            raise op.error(f"{value} cannot be a {role} of this {op.name}", note, advice, value)


def read_inputs(parser: Parser, map: AffineMap) -> list[Value]:
    """`(` dimensions `)` (`[` symbols `]`)?"""
    dims = parser.enclosed("(", parser.operand)
    symbols = parser.enclosed("[", parser.operand) if parser.token == "[" else []
    if (len(dims), len(symbols)) != (map.dims, map.symbols):
        raise ParseError(
            f"this map takes {count(map.dims, 'dimension')} and {count(map.symbols, 'symbol')}, "
            f"but gets {len(dims)} and {len(symbols)}",
            parser.op_location,
            help="dimensions go in (round) brackets, and symbols in [square] ones",
        )
    return dims + symbols


def inputs_text(map: AffineMap, operands: Sequence[Value], out: Printer) -> str:
    symbols = f"[{out.values(operands[map.dims :])}]" if map.symbols else ""
    return f"({out.values(operands[: map.dims])}){symbols}"


def read_applied_map(parser: Parser) -> tuple[AffineMap, list[Value]]:
    """map inputs"""
    where, map = parser.here, parser.attribute()
    if not isinstance(map, AffineMap):
        raise ParseError("expected an affine map, such as affine_map<(d0) -> (d0 + 1)>", where)
    return map, read_inputs(parser, map)


class InlineMap:
    """Reads expressions that name their values directly, as in [%i + 1, symbol(%n)]."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.dims: dict[Value, AffineExpr] = {}
        self.symbols: dict[Value, AffineExpr] = {}
        self.expression = ExpressionReader(parser, self._variable).sum

    def _variable(self) -> AffineExpr:
        """operand | `symbol` `(` operand `)`"""
        if not self.parser.accept("symbol"):
            value = self.parser.operand()
            return self.symbols.get(value) or self.dims.setdefault(value, Dim(len(self.dims)))
        self.parser.expect("(")
        value = self.parser.operand()
        self.parser.expect(")")
        return self.dims.get(value) or self.symbols.setdefault(value, Symbol(len(self.symbols)))

    def finish(self, results: Sequence[AffineExpr]) -> tuple[AffineMap, list[Value]]:
        map = AffineMap(len(self.dims), len(self.symbols), tuple(results))
        return map, [*self.dims, *self.symbols]


def inline_text(
    results: Sequence[AffineExpr], map: AffineMap, operands: Sequence[Value], out: Printer
) -> str:
    """The `results` of `map`, written with the names of its operands."""

    def name(variable: AffineExpr) -> str:
        if isinstance(variable, Symbol):
            return f"symbol({out[operands[map.dims + variable.position]]})"
        assert isinstance(variable, Dim)
        return out[operands[variable.position]]

    return commas(expr.text(name) for expr in results)


def evaluator(map: AffineMap) -> Callable[[Sequence[int]], tuple[int, ...]]:
    """A function from the values of a map's dimensions and symbols to its results."""

    def prepare(expr: AffineExpr) -> Callable[[Sequence[int]], int]:
        match expr:
            case Const(value):
                return lambda inputs: value
            case Dim(position):
                return itemgetter(position)
            case Symbol(position):
                return itemgetter(map.dims + position)
        assert isinstance(expr, Binary)
        left, right, apply = prepare(expr.left), prepare(expr.right), OPERATORS[expr.kind]
        divides = expr.kind in DIVISIONS

        def run(inputs: Sequence[int]) -> int:
            a, b = left(inputs), right(inputs)
            if divides and b < 1:
                raise faults.affine_divisor(b)
            return wrap_index(apply(a, b))

        return run

    if map == AffineMap.identity(map.dims):
        return tuple
    results = [prepare(expr) for expr in map.results]
    return lambda inputs: tuple([result(inputs) for result in results])


def may_divide_badly(map: AffineMap) -> bool:
    return any(
        isinstance(part, Binary)
        and part.kind in DIVISIONS
        and not (isinstance(part.right, Const) and part.right.value > 0)
        for expr in map.results
        for part in expr.walk()
    )
