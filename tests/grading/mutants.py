"""Small changes to a solution: swapped operands, and other constants, bounds and predicates."""

import ast
import copy
import dataclasses
import math
from collections import Counter
from itertools import combinations

import ssalab
from ssalab.dialects import arith
from ssalab.dialects.emitter import Emitter
from ssalab.ir.affine import Binary, Const
from ssalab.ir.attributes import Dense, Number
from ssalab.ir.types import FloatType, i1

# Swapping the operands of these changes nothing, by their definition.
COMMUTATIVE = {
    *("addi", "muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui"),
    *("addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"),
}
OTHER_RELATIONS = {
    "lt": ["le", "gt"],
    "le": ["lt", "ge"],
    "gt": ["ge", "lt"],
    "ge": ["gt", "le"],
    "eq": ["ne"],
    "ne": ["eq"],
}


def ir_mutants(module):
    """Pairs of a description and a valid program."""
    seen, labels = {str(module)}, Counter()
    for position, original in enumerate(module.walk()):
        named = original.results and original.results[0].name
        label = f"%{named}" if named else original.name
        labels[label] += 1
        label += f" #{labels[label]}" * (labels[label] > 1)
        for description, change in _changes(original):
            mutant = module.clone()
            change(mutant.walk()[position])
            try:
                text = str(ssalab.parse(str(mutant)))
            except ssalab.Error:
                continue
            if text not in seen:
                seen.add(text)
                yield f"{label}: {description}", text


def _changes(op):
    for first, second in combinations(range(len(op.operands)), 2):
        if op.operands[first].type == op.operands[second].type and not _commute(op, first, second):
            yield f"swap operands {first} and {second}", _swap(first, second)
    if isinstance(op, arith.Constant):
        literal = op.value
        old = literal.elements[0] if isinstance(literal, Dense) else literal
        for number in _other_numbers(old.value, literal.type.element):
            new = Number.of(number, literal.type.element)
            if isinstance(literal, Dense):
                new = Dense((new, *literal.elements[1:]), literal.type)
            yield f"{old.value} becomes {number}", _set("value", new)
    if isinstance(op, arith.CmpI | arith.CmpF):
        for relation in OTHER_RELATIONS.get(op.predicate[-2:], ()):
            other = op.predicate[:-2] + relation
            yield f"{op.predicate} becomes {other}", _set("predicate", other)
    if op.name == "affine.for":
        yield "step +1", _set("step", op.step + 1)
        for bound, amount in ("lower", 1), ("upper", 1), ("upper", -1):
            yield f"{bound} bound {amount:+}", _shift_map(f"{bound}_map", amount)
    if op.name in ("scf.for", "scf.parallel"):
        rank = len(op.body.arguments) if op.name == "scf.parallel" else 1
        for at in range(3 * rank):
            bound = ("lower bound", "upper bound", "step")[at // rank]
            bound += f" {at % rank}" * (rank > 1)
            for amount in (1, -1) if at // rank == 1 else (1,):
                yield f"{bound} {amount:+}", _shift(at, amount)


def _commute(op, first, second):
    if isinstance(op, arith.CmpI | arith.CmpF):
        return op.predicate[-2:] in ("eq", "ne")
    is_fma = op.name in ("math.fma", "vector.fma") and (first, second) == (0, 1)
    return is_fma or op.name.removeprefix("arith.") in COMMUTATIVE


def _other_numbers(number, type):
    if type is i1:
        return [int(not number)]
    if isinstance(type, FloatType) and not math.isfinite(number):
        return [0.0, -number]
    return [number + 1, number - 1]


def _swap(first, second):
    def change(op):
        a, b = op.operands[first], op.operands[second]
        op.set_operand(first, b)
        op.set_operand(second, a)

    return change


def _set(name, value):
    return lambda op: setattr(op, name, value)


def _shift_map(name, amount):
    def change(op):
        old = getattr(op, name)
        results = tuple(Binary("+", result, Const(amount)) for result in old.results)
        setattr(op, name, dataclasses.replace(old, results=results))

    return change


def _shift(at, amount):
    return lambda op: op.set_operand(at, Emitter.in_front_of(op).addi(op.operands[at], amount))


OTHER_OPERATORS = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}


def python_mutants(cell):
    """Pairs of a description and code, for changes between BEGIN SOLUTION and END SOLUTION."""
    tree, lines, is_inside = ast.parse(cell), set(), False
    for number, line in enumerate(cell.splitlines(), 1):
        is_inside = "BEGIN SOLUTION" in line or (is_inside and "END SOLUTION" not in line)
        lines |= {number} if is_inside else set()
    for position, original in enumerate(ast.walk(tree)):
        if getattr(original, "lineno", None) in lines:
            for field, value in _python_changes(original):
                mutant = copy.deepcopy(tree)
                node = list(ast.walk(mutant))[position]
                setattr(node, field, value)
                if (new := ast.unparse(node)) != (old := ast.unparse(original)):
                    yield f"line {node.lineno}: {old} becomes {new}", ast.unparse(mutant)


def _python_changes(node):
    match node:
        case ast.Constant(value=bool(truth)):
            yield "value", not truth
        case ast.Constant(value=int(number) | float(number)):
            yield "value", number + 1
        case ast.Compare(ops=[operator]):
            yield "ops", [OTHER_OPERATORS[type(operator)]()]
        case ast.BoolOp(op=operator):
            yield "op", ast.Or() if isinstance(operator, ast.And) else ast.And()
        case ast.BinOp(op=ast.Add() | ast.Sub() as operator):
            yield "op", ast.Sub() if isinstance(operator, ast.Add) else ast.Add()
        case ast.Call(func=ast.Attribute(attr=name), args=[a, b]) if name not in COMMUTATIVE:
            yield "args", [b, a]
