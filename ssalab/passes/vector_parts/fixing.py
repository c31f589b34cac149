"""Choosing vscale before the program runs, for a processor whose vectors have one length.

%vscale = vector.vscale     =>    %vscale = arith.constant 3 : index
vector<2x[4]xf32>           =>    vector<2x12xf32>
"""

from __future__ import annotations

from dataclasses import replace

from ssalab.dialects import arith, func, vector
from ssalab.dialects.emitter import Emitter
from ssalab.dialects.faults import Fault
from ssalab.dialects.vector.moving import ScalableSlice
from ssalab.ir.attributes import Dense
from ssalab.ir.core import Operation, Value
from ssalab.ir.types import FunctionType, Type, VectorType


def fix_vscale(module: Operation, vscale: int) -> None:
    """Code that is in the llvm dialect already is left as it is."""

    def fixed(type: Type) -> Type:
        if isinstance(type, VectorType):
            return VectorType(type.shape_at(vscale), type.element)
        return type

    values: list[Value] = []
    for op in module.walk():
        if op.name.startswith("llvm."):
            continue
        values += op.results
        for region in op.regions:
            values += [argument for block in region.blocks for argument in block.arguments]
        if isinstance(op, func.Func):
            sides = op.function_type.inputs, op.function_type.results
            op.function_type = FunctionType(*(tuple(map(fixed, side)) for side in sides))
        elif isinstance(op, arith.Constant) and isinstance(op.value, Dense):
            op.value = replace(op.value, type=fixed(op.value.type))
        elif isinstance(op, vector.ConstantMask):
            op.bounds = tuple(size * vscale if scalable else size for size, scalable in op.sizes)
        elif isinstance(op, vector.VScale):
            op.replace_with([Emitter.in_front_of(op).constant(vscale)])
        elif isinstance(op, ScalableSlice):
            values.append(_as_shuffle(op, vscale))
    for value in values:
        value.type = fixed(value.type)


def _as_shuffle(op: ScalableSlice, vscale: int) -> Value:
    b, (length,) = Emitter.in_front_of(op), op.whole.shape_at(vscale)
    whole, types = op.operands[-1], [op.result.type]
    try:
        lanes = range(length)[op.lanes_at(vscale)]
    except Fault:  # insert-checks has put a test in front.
        made = b.op("ub.poison", types=types).result
    else:
        picks = list(lanes)
        if isinstance(op, vector.ScalableInsert):
            picks = [length + at - lanes.start if at in lanes else at for at in range(length)]
        made = b.make(vector.Shuffle, whole, op.operands[0], picks=picks, types=types).result
    op.replace_with([made])
    return made
