"""Which vector types a module has, and what a machine can do with them."""

from __future__ import annotations

from ssalab.dialects import func
from ssalab.dialects.faults import Fault
from ssalab.dialects.vector.common import shape_at
from ssalab.ir.core import Operation
from ssalab.ir.diagnostics import UnsupportedError
from ssalab.ir.types import VectorType

FIXED_LANES = 256  # Past this, LLVM compiles a loop much faster than one wide operation.
SCALABLE_LANES = (2, 4, 8, 16, 32)  # For other numbers, LLVM lacks some operations on SVE.
SCALABLE_WIDTHS = (1, 8, 16, 32, 64)


def is_register(type: VectorType) -> bool:
    """Whether LLVM can keep this 1-D vector in a few registers, whatever is done with it."""
    if type.scalable[0]:
        return type.shape[0] in SCALABLE_LANES and type.element.width in SCALABLE_WIDTHS
    return type.shape[0] <= FIXED_LANES


def vector_types(op: Operation) -> list[VectorType]:
    return [v.type for v in (*op.operands, *op.results) if isinstance(v.type, VectorType)]


def first_uses(module: Operation) -> dict[VectorType, Operation]:
    """Each vector type in `module`, with the first operation that has a value of it."""
    found: dict[VectorType, Operation] = {}
    for op in module.walk():
        types = [result.type for result in op.results]
        if op.regions:
            types += [v.type for r in op.regions for block in r.blocks for v in block.arguments]
            if isinstance(op, func.Func):
                types += op.function_type.inputs + op.function_type.results
        for type in types:
            if isinstance(type, VectorType):
                found.setdefault(type, op)
    return found


def require_lanes(uses: dict[VectorType, Operation], vscale: int) -> None:
    for type, op in uses.items():
        try:
            shape_at(type, vscale)
        except Fault as fault:
            raise UnsupportedError(fault.message, op.location, help=fault.help) from None
