"""func and cf, and the answers to the questions that insert-checks asks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ssalab.dialects import arith, cf, func
from ssalab.dialects.llvm import ptr
from ssalab.ir import limits
from ssalab.ir.attributes import UNIT, Attribute
from ssalab.ir.core import Value
from ssalab.ir.types import MemRefType, i64
from ssalab.passes.convert_to_llvm import representation, symbols
from ssalab.passes.convert_to_llvm.converter import Converter, lowers
from ssalab.passes.convert_to_llvm.memory import (
    allocated_field,
    is_apart,
    is_hoisted,
    number_at,
    owner_field,
)
from ssalab.passes.convert_to_llvm.symbols import Kind
from ssalab.passes.insert_checks import marks


@lowers("cf.br")
def jump(op: cf.Br, c: Converter) -> None:
    c.jump(c.new_blocks[op.successors[0]], c.all(op.operands))


@lowers("cf.cond_br")
def branch(op: cf.CondBr, c: Converter) -> None:
    targets = [c.new_blocks[block] for block in op.successors]
    values = c.all(op.true_values), c.all(op.false_values)
    c.branch(c[op.condition], targets, values, op.branch_weights)


#                                     llvm.cond_br %holds, ^ok, ^fault
#   cf.assert %holds, "..."   =>    ^fault:
#                                     llvm.call @ssalab.fault(%which, %index, %size)
#                                     llvm.br ^stop
@lowers("cf.assert")
def assertion(op: cf.Assert, c: Converter) -> None:
    test = op.condition.op
    description: dict[str, Attribute] = {"msg": op.message}
    numbers: tuple[Value, ...] = ()
    if marks.FAULT in op.attributes:
        description[marks.FAULT] = op.attributes[marks.FAULT]
        if isinstance(test, arith.CmpI) and test.predicate == op.attributes.get(marks.COMPARISON):
            numbers = test.operands
        elif isinstance(test, func.Call) and _question(test, c) == "explain":
            numbers = test.operands[:-1]
        if not numbers and UNIT in _flat(description[marks.FAULT]):
            description[marks.FAULT] = ()  # A pass has changed the test, so only its words remain.
    c.require(c[op.condition], description, c.all(numbers))


def _flat(item: Attribute) -> list[Attribute]:
    return [leaf for inner in item for leaf in _flat(inner)] if isinstance(item, tuple) else [item]


def _question(call: func.Call, c: Converter) -> str:
    return marks.question_of(c.unit.symbols[call.callee])


def _copy_work(c: Converter, outwards: bool) -> None:
    if c.work is not None:
        shared = c.variable(symbols.WORK)
        c.store(c.load(c.work if outwards else shared), shared if outwards else c.work)


def start_function(function: func.Func, c: Converter) -> None:
    """Set up what the operations of a checked function will need."""
    for op in function.walk() if c.checked else ():
        if c.work is None and isinstance(op, func.Call) and _question(op, c) == "poll":
            c.work = c.stack_slot(i64)
            c.work.name = "work"
            _copy_work(c, outwards=False)
        if c.latest_local is None and op.name == "memref.alloca" and not is_hoisted(op):
            c.latest_local = c.stack_slot(ptr)
            c.store(c.zero(ptr), c.latest_local)


@lowers("func.return")
def return_(op: func.Return, c: Converter) -> None:
    values = c.all(op.operands)
    if len(values) > 1:
        values = [c.aggregate(c.function.result_types[0], values)]
    if c.latest_local is not None:
        c.runtime("ssalab.release", c.load(c.latest_local, ptr))
    _copy_work(c, outwards=True)
    c.op("return", values)


def arguments_for(c: Converter, value: Value) -> list[Value]:
    if not isinstance(value.type, MemRefType):
        return [c[value]]
    return (
        c.memref(value).fields if value.type.ranked else [c.extract(c[value], at) for at in (0, 1)]
    )


@lowers("func.call")
def call(op: func.Call, c: Converter) -> Any:
    if question := _question(op, c):
        return ANSWERS[question](c, *op.operands)
    has_body = bool(c.unit.symbols[op.callee].regions[0].blocks)
    operands = [part for value in op.operands for part in arguments_for(c, value)]
    callee, result = c.unit.names[op.callee], representation.function_type(op.signature).result
    if has_body:
        _copy_work(c, outwards=True)
        with c.stopping_if_callee_does():
            made = c.call(callee, operands, result)
        _copy_work(c, outwards=False)
    else:
        made = c.call(callee, operands, result)
    if len(op.results) > 1:
        return [c.extract(made.result, at) for at in range(len(op.results))]
    return made.results


def _is_live(c: Converter, memref: Value) -> Value:
    owner = allocated_field(c, memref)
    made_in = c.binary("lshr", c.emit("ptrtoint", [owner], i64), symbols.ADDRESS_BITS)
    return c.compare("eq", owner_field(c, owner, 0), made_in)


def _has_kind(predicate: str, kind: Kind) -> Callable[[Converter, Value], Value]:
    return lambda c, m: c.compare(predicate, owner_field(c, allocated_field(c, m), 1), int(kind))


def _count_call(c: Converter, change: int) -> Value:
    depth = c.add(c.load(c.variable(symbols.DEPTH)), change)
    c.store(depth, c.variable(symbols.DEPTH))
    return depth


def _enter(c: Converter) -> Value:
    is_shallow = c.compare("ult", _count_call(c, 1), limits.CALL_DEPTH)
    stack = c.emit("ptrtoint", [c.intrinsic("stacksave", [], ptr)], i64)
    has_room = c.compare("ugt", stack, c.load(c.variable(symbols.STACK_END)))
    return c.binary("and", is_shallow, has_room)


def _leave(c: Converter) -> None:
    _count_call(c, -1)


ANSWERS: dict[str, Callable[..., Value | None]] = {
    "is_live": _is_live,
    "is_heap": _has_kind("eq", Kind.HEAP),
    "is_writable": _has_kind("ne", Kind.CONSTANT),
    "is_apart": is_apart,
    "offset": lambda c, memref, hoped: number_at(c, memref, "offset"),
    "stride": lambda c, memref, axis, hoped: number_at(c, memref, "strides", c[axis]),
    "explain": lambda c, *operands: c[operands[-1]],
    "enter": _enter,
    "leave": _leave,
    "poll": lambda c, cost: c.spend(c[cost]),
}
