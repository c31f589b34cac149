"""The steps that leave only the vectors that LLVM has for the target.

LLVM ends its process on a scalable vector that the target lacks, and takes very long over a huge
fixed one. So each type gets the first of these that suits it:

    one value      a 1-D vector that is a few registers
    unroll         an n-D vector with a few such rows
    memory         anything else, down to a loop over single lanes for vector<[3]xf32>
"""

from __future__ import annotations

import math
from collections.abc import Container

from ssalab.dialects import func, scf, vector
from ssalab.dialects.builtin import Module
from ssalab.dialects.vector.common import sizes_of
from ssalab.engines.lowering.job import Job
from ssalab.ir.core import Block, Region, Value, types_of
from ssalab.ir.types import FunctionType, MemRefType, Type, VectorType, i1
from ssalab.passes.convert_to_llvm.signatures import PYTHON
from ssalab.passes.convert_to_llvm.vector_reductions import SVE_GRANULE
from ssalab.passes.vector_parts import InMemory, Layout, Plan, Rows, Whole, split_vectors
from ssalab.passes.vector_parts.fixing import fix_vscale
from ssalab.passes.vector_parts.indexing import IndexEmitter
from ssalab.passes.vector_parts.layouts import row_type
from ssalab.passes.vector_parts.survey import first_uses, is_register, require_lanes

UNROLLED_ROWS, UNROLLED_LANES = 16, 256
RETURNED_REGISTERS = 4  # SVE returns this many masks, and LLVM has no way to return more


def before_checks(job: Job) -> None:
    """Refuse a vector that is too large."""
    require_lanes(first_uses(job.module), job.vscale or 1)


def after_checks(job: Job) -> None:
    """Fix vscale if the job has one, and leave only types that LLVM can compile."""
    if job.vscale is not None:
        fix_vscale(job.module, job.vscale)
    layouts = {type: _layout(type) for type in first_uses(job.module)}
    for function in job.module.functions:
        returned = [t for t in function.function_type.results if t in layouts and any(t.scalable)]
        if sum(map(_registers, returned)) > RETURNED_REGISTERS:
            layouts |= dict.fromkeys(returned, InMemory)
    if set(layouts.values()) <= {Whole}:
        return

    def is_split(type: Type) -> bool:
        return isinstance(type, VectorType) and layouts.get(type, Whole) is not Whole

    if any(is_split(v.type) for op in job.module.find(scf.Parallel) for v in op.results):
        job.run("convert-scf-to-cf")  # An scf.reduce cannot take a vector in parts.
    symbols = job.module.symbols
    for function in job.module.functions:
        type = function.function_type
        if PYTHON in function.attributes and any(map(is_split, type.inputs + type.results)):
            _add_entry(job.module, function, symbols)
    split_vectors(job.module, Plan(lambda type: layouts.get(type) or _layout(type)))


def _layout(type: VectorType) -> type[Layout]:
    if type.rank and not is_register(row_type(type)):
        return InMemory
    if type.rank < 2:
        return Whole
    is_small = (
        math.prod(type.shape[:-1]) <= UNROLLED_ROWS and math.prod(type.shape) <= UNROLLED_LANES
    )
    return Rows if is_small and not any(type.scalable[:-1]) else InMemory


def _registers(type: VectorType) -> int:
    bits = type.shape[-1] * (8 if type.element is i1 else type.element.width)
    return math.prod(type.shape[:-1]) * math.ceil(bits / SVE_GRANULE)


def _add_entry(module: Module, function: func.Func, taken: Container[str]) -> None:
    """Python calls a new function, with a memref for each vector, as this signature changes."""
    signature = function.function_type
    b, body = IndexEmitter(), Block(map(_as_memref, signature.inputs))
    b.move_to(module.body, None, function)
    name = f"{function.sym_name}.from_python"
    while name in taken:
        name += "_"
    b.make(
        func.Func,
        regions=[Region([body])],
        sym_name=name,
        function_type=FunctionType(
            tuple(types_of(body.arguments)), tuple(map(_as_memref, signature.results))
        ),
        attributes={PYTHON: function.attributes.pop(PYTHON) | {"vectors_as_memrefs": True}},
    )
    b.move_to(body, None, function)

    def read(argument: Value, type: Type) -> Value:
        if not isinstance(type, VectorType):
            return argument
        return b.make(vector.Load, argument, [b.value(0)] * type.rank, types=[type]).result

    def written(value: Value) -> Value:
        if not isinstance(value.type, VectorType):
            return value
        buffer = b.alloc(_as_memref(value.type), *(b.size(s) for s in sizes_of(value.type) if s[1]))
        b.make(vector.Store, value, buffer, [b.value(0)] * value.type.rank)
        return buffer

    arguments = list(map(read, body.arguments, signature.inputs))
    call = b.make(func.Call, arguments, callee=function.sym_name, types=signature.results)
    b.make(func.Return, list(map(written, call.results)))


def _as_memref(type: Type) -> Type:
    if not isinstance(type, VectorType):
        return type
    return MemRefType(InMemory.buffer_type(type).shape, type.element)
