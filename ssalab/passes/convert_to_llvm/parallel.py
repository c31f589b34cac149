"""Atomic updates, and the call that starts threads."""

from __future__ import annotations

from ssalab.dialects import func, llvm, memref
from ssalab.dialects.llvm import FuncType, StructType, ptr
from ssalab.dialects.reductions import BY_ATOMIC
from ssalab.ir.core import Block, Region, Value, types_of
from ssalab.ir.types import INTEGERS, i64
from ssalab.passes.convert_to_llvm import arithmetic, symbols
from ssalab.passes.convert_to_llvm.converter import Converter, lowers
from ssalab.passes.convert_to_llvm.representation import storage_type


# One loop serves every kind and type. It goes round again if another thread came between.
#
#   %old = memref.atomic_rmw addf %x, %m[%i]   =>   ^retry(%old):
#                                                     %new = llvm.fadd %old, %x
#                                                     %found, %stored = llvm.cmpxchg %p, %old, %new
#                                                     llvm.cond_br %stored, ^updated, ^retry(%found)
@lowers("memref.atomic_rmw")
def atomic_update(op: memref.AtomicRMW, c: Converter) -> Value:
    element, address = op.value.type.element, c.address(c.memref(op.memref), c.all(op.indices))
    stored = storage_type(element)
    bits = INTEGERS[stored.width]
    retry, updated = c.new_block("retry", [bits]), c.new_block("updated")
    c.jump(retry, [c.emit("freeze", [c.load(address, bits)], bits)])  # just a first guess
    c.start(retry)
    old, new = c.from_storage(c.cast("bitcast", retry.arguments[0], stored), element), c[op.value]
    if op.kind != "assign":
        new = arithmetic.compute(c, BY_ATOMIC[op.kind].op, [old, new], element)
    operands = address, retry.arguments[0], c.cast("bitcast", c.to_storage(new, element), bits)
    outcome = c.compare_and_swap(*operands)
    c.branch(c.extract(outcome, 1), (updated, retry), ((), [c.extract(outcome, 0)]))
    c.start(updated)
    return old


# A thread can be given one pointer, so the operands go into a struct.
#
#   call @share(%n, %a, %b) {ssalab.shared}  =>  llvm.store {%a, %b}, %context
#                                                llvm.call @ssalab.run_shares(@start, %context, %n)
def call_on_threads(op: func.Call, c: Converter) -> None:
    shares, *fields = c.arguments(op.operands)
    type = StructType(tuple(types_of(fields)))
    context = c.stack_slot(type)
    c.store(c.aggregate(type, fields), context)
    start = _thread_start(c, c.unit.names[op.callee], type)
    with c.stopping_if_callee_does():
        c.runtime(symbols.RUN_SHARES, c.address_of(start), context, shares)


def _thread_start(caller: Converter, callee: str, context_type: StructType) -> str:
    """Define start(context, share), which unpacks the context and calls `callee`."""
    name = f"ssalab.start.{len(caller.unit.added)}"
    caller.unit.added[name] = function = llvm.Func.make(
        regions=[Region([Block([ptr, i64])])],
        sym_name=name,
        function_type=FuncType((ptr, i64)),
        location=caller.location,
    )
    c, (address, share) = Converter(caller.unit, function), function.body.arguments
    context = c.load(address, context_type)
    fields = [c.extract(context, at) for at in range(len(context_type.fields))]
    c.call(callee, [share, *fields], None)
    c.op("return")
    return name
