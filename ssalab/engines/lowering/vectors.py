"""The steps that leave only the vectors that LLVM has for the target.

LLVM ends its process on a scalable vector that the target lacks, and takes very long over a huge
fixed one. So each type gets the first of these that suits it:

    one value      a 1-D vector that is a few registers
    unroll         an n-D vector with a few such rows
    memory         anything else, down to a loop over single lanes for vector<[3]xf32>
"""

from __future__ import annotations

import math

from ssalab.dialects import llvm, scf
from ssalab.dialects.builtin import Module
from ssalab.dialects.llvm.types import members
from ssalab.engines.lowering import vector_calls
from ssalab.engines.lowering.job import Job
from ssalab.ir.diagnostics import UnsupportedError
from ssalab.ir.types import Type, VectorType, i1
from ssalab.passes.convert_to_llvm.signatures import PYTHON
from ssalab.passes.vector_parts import InMemory, Layout, Plan, Rows, Whole, split_vectors
from ssalab.passes.vector_parts.fixing import fix_vscale
from ssalab.passes.vector_parts.layouts import row_type
from ssalab.passes.vector_parts.survey import first_uses, is_register, require_lanes

UNROLLED_ROWS, UNROLLED_LANES = 16, 256
ONE_BIT = VectorType((1,), i1)  # With AVX-512, LLVM 22 dies on a call that passes one of these.


def before_checks(job: Job) -> None:
    """Refuse what no lowering can save."""
    require_lanes(first_uses(job.module), job.vscale or 1)


def _refuse_miscompiled_calls(module: Module) -> None:
    for op in module.body.ops:
        if isinstance(op, llvm.Func) and (type := _miscompiled_in(op.function_type)):
            raise UnsupportedError(
                f"an llvm.func that passes {type} in this way is outside ssalab",
                op.location,
                note="LLVM 22 does not compile such a call correctly",
                help="run the module from before convert-to-llvm",
            )


def _miscompiled_in(signature: llvm.FuncType) -> Type | None:
    result = signature.result
    risky: list[Type] = [
        m for type in (*signature.inputs, result) for m in members(type) if m == ONE_BIT
    ]
    if not (isinstance(result, VectorType) and result.shape[0] <= 16):
        risky += [member for member in members(result) if vector_calls.is_packed(member)]
    return next(iter(risky), None)


def after_checks(job: Job) -> None:
    """Fix vscale if the job has one, and leave only types that LLVM can compile."""
    module = job.module
    if job.vscale is not None:
        fix_vscale(module, job.vscale)
    _refuse_miscompiled_calls(module)
    if not (types := first_uses(module)):
        return
    if any(_is_split(result.type) for op in module.find(scf.Parallel) for result in op.results):
        job.run("convert-scf-to-cf")  # An scf.reduce cannot take a vector in parts.
    symbols = module.symbols
    for function in module.functions:
        inputs, results = function.function_type.inputs, function.function_type.results
        changes = any(map(_is_split, inputs + results)) or vector_calls.unreturnable(results)
        if changes and PYTHON in function.attributes:
            vector_calls.add_entry(module, function, symbols)
    vector_calls.return_through_memory(module)
    if any(map(_is_split, types)):
        split_vectors(module, Plan(_layout))


def _is_split(type: Type) -> bool:
    return isinstance(type, VectorType) and _layout(type) is not Whole


def _layout(type: VectorType) -> type[Layout]:
    row = row_type(type) if type.rank else VectorType((1,), type.element)
    if row == ONE_BIT or not is_register(row):
        return InMemory
    if type.rank < 2:
        return Whole
    is_small = (
        math.prod(type.shape[:-1]) <= UNROLLED_ROWS and math.prod(type.shape) <= UNROLLED_LANES
    )
    return Rows if is_small and not any(type.scalable[:-1]) else InMemory
