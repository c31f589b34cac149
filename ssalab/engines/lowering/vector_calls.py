"""Passing vectors through memory, in the calls where LLVM cannot pass them in registers."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence

from ssalab.dialects import func, vector
from ssalab.dialects.builtin import Module
from ssalab.dialects.vector.common import sizes_of
from ssalab.ir.core import Block, Region, Value
from ssalab.ir.types import FunctionType, MemRefType, Type, VectorType, i1
from ssalab.passes.convert_to_llvm.signatures import PYTHON
from ssalab.passes.convert_to_llvm.vector_reductions import SVE_GRANULE
from ssalab.passes.vector_parts import InMemory
from ssalab.passes.vector_parts.indexing import IndexEmitter

RETURNED_REGISTERS = 4  # SVE returns at most this many masks in registers.


def is_scalable(type: Type) -> bool:
    return isinstance(type, VectorType) and any(type.scalable)


def can_return(types: Sequence[Type]) -> bool:
    """Several results are a struct, and LLVM cannot lay out one that is only partly scalable."""

    def registers(type: Type) -> int:
        *rows, lanes = type.static_shape
        bits = lanes * (8 if type.element is i1 else type.element.width)
        return math.prod(rows) * math.ceil(bits / SVE_GRANULE)

    if not any(map(is_scalable, types)):
        return True
    return all(map(is_scalable, types)) and sum(map(registers, types)) <= RETURNED_REGISTERS


def _as_memref(type: Type) -> Type:
    if not isinstance(type, VectorType):
        return type
    return MemRefType(InMemory.buffer_type(type).shape, type.element)


def _dynamic_sizes(b: IndexEmitter, type: Type) -> list[Value]:
    return [b.value(b.size(size)) for size in sizes_of(type) if size[1]]


def _load(b: IndexEmitter, buffer: Value, type: Type) -> Value:
    return b.make(vector.Load, buffer, [b.value(0)] * type.rank, types=[type]).result


def _store(b: IndexEmitter, value: Value, buffer: Value) -> Value:
    b.make(vector.Store, value, buffer, [b.value(0)] * value.type.rank)
    return buffer


def add_entry(module: Module, function: func.Func, taken: Container[str]) -> None:
    """Give Python another function to call, which has a memref in the place of each vector."""
    b, signature = IndexEmitter(), function.function_type
    inputs, results = (tuple(map(_as_memref, s)) for s in (signature.inputs, signature.results))
    body, name = Block(inputs), f"{function.sym_name}.from_python"
    while name in taken:
        name += "_"
    b.move_to(module.body, None, function)
    b.make(
        func.Func,
        regions=[Region([body])],
        sym_name=name,
        function_type=FunctionType(inputs, results),
        attributes={PYTHON: function.attributes.pop(PYTHON) | {"vectors_as_memrefs": True}},
    )
    b.move_to(body, None, function)
    arguments = [
        _load(b, argument, type) if isinstance(type, VectorType) else argument
        for argument, type in zip(body.arguments, signature.inputs, strict=True)
    ]
    call = b.make(func.Call, arguments, callee=function.sym_name, types=signature.results)
    returned = [
        value
        if value.type == type
        else _store(b, value, b.alloc(type, *_dynamic_sizes(b, value.type)))
        for value, type in zip(call.results, results, strict=True)
    ]
    b.make(func.Return, returned)


#   func.func @f() -> (vector<[4]xf32>, index)   =>   func.func @f(%result: memref<?xf32>) -> index
def return_through_memory(module: Module) -> None:
    b, changed = IndexEmitter(), set()
    for function in module.functions:
        if not can_return(function.function_type.results):
            changed.add(function.sym_name)
            _store_results(b, function)
    for call in module.find(func.Call) if changed else ():
        for result in [r for r in call.results if call.callee in changed and is_scalable(r.type)]:
            b.move_to(call.block, call.next, call)
            sizes = _dynamic_sizes(b, result.type)
            with b.at_top_of(b.enclosing(lambda op: op.is_isolated).body):
                buffer = b.alloca(_as_memref(result.type), *sizes)
            result.replace_uses_with(_load(b, buffer, result.type))
            call.results.remove(result)
            call.set_operands([*call.operands, buffer])


def _store_results(b: IndexEmitter, function: func.Func) -> None:
    old = function.function_type
    extra = tuple(_as_memref(type) for type in old.results if is_scalable(type))
    kept = tuple(type for type in old.results if not is_scalable(type))
    function.function_type, function.res_attrs = FunctionType(old.inputs + extra, kept), ()
    if function.arg_attrs:
        function.arg_attrs += ({},) * len(extra)
    buffers = [function.body.add_argument(type, "result") for type in extra]
    for op in function.find(func.Return):
        b.move_to(op.block, op, op)
        for value, buffer in zip(
            [v for v in op.operands if is_scalable(v.type)], buffers, strict=True
        ):
            _store(b, value, buffer)
        op.set_operands(value for value in op.operands if not is_scalable(value.type))
