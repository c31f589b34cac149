"""vector: LLVM has 1-D vectors, and an instruction or an intrinsic for most that is done with them.

`prepare` rewrites everything else in terms of those. An n-D vector then remains only where it is
passed on, as an array of its rows: vector<4x[4]xf32> is !llvm.array<4 x vector<[4]xf32>>.
"""

from __future__ import annotations

from collections.abc import Iterable

from ssalab.dialects import vector
from ssalab.dialects.builtin import Module
from ssalab.dialects.vector.common import vector_type
from ssalab.dialects.vector.moving import AtPosition, ScalableSlice
from ssalab.ir import limits
from ssalab.ir.attributes import Dense, Number
from ssalab.ir.core import Operation, Value
from ssalab.ir.diagnostics import PassError
from ssalab.ir.types import VectorType, i32, i64
from ssalab.passes import convert_scf_to_cf, lower_vector_mask
from ssalab.passes.convert_to_llvm import vector_reductions
from ssalab.passes.convert_to_llvm.converter import Converter, lowers
from ssalab.passes.convert_to_llvm.representation import llvm_type, storage_type
from ssalab.passes.remarks import Remarks
from ssalab.passes.vector_parts import Plan, Rows, Whole, split_vectors
from ssalab.passes.vector_parts.survey import (
    first_uses,
    is_register,
    require_lanes,
    unrolled_sizes,
    vector_types,
)

UNROLLED_LANES = 16


def prepare(module: Module) -> None:
    """Leave only the operations that have a lowering below."""
    uses = first_uses(module)
    if not uses:
        return
    require_lanes(uses, vscale=1)
    sizes = unrolled_sizes(module)
    if sizes.total() > limits.UNROLLED_OPERATIONS:
        ((largest, _),) = sizes.most_common(1)
        raise PassError(
            f"writing out the rows of {largest} goes past the limit of "
            f"{limits.UNROLLED_OPERATIONS:,} new operations",
            uses[largest].location,
            help="run lower-vector-rank{strategy=memory} and convert-scf-to-cf first",
        )
    lower_vector_mask.run(module, Remarks())
    by_rows = Plan(
        layout=lambda type: Rows if type.rank > 1 else Whole,
        by_rows=_is_shorthand,
        unrolled_lanes=UNROLLED_LANES,
        keeps_boundaries=True,
    )
    for function in module.functions:
        split_vectors(function, by_rows)
        split_vectors(function, Plan(by_lanes=_has_no_instruction, unrolled_lanes=UNROLLED_LANES))
    convert_scf_to_cf.run(module, Remarks())


def _is_shorthand(op: Operation) -> bool:
    """Whether simpler vector operations can say the same."""
    is_0d = any(type.rank == 0 for type in vector_types(op))
    if isinstance(op, vector.Broadcast):
        return isinstance(op.source.type, VectorType)
    if isinstance(op, vector.Extract):
        return op.is_poison or isinstance(op.result.type, VectorType)
    if isinstance(op, vector.Insert):
        return op.is_poison or not op.position
    if isinstance(op, vector.Access | vector.CreateMask | vector.Reduction | vector.Shuffle):
        return is_0d or isinstance(op, vector.Transfer)
    others = vector.ShapeCast, vector.Transpose, vector.OuterProduct, vector.MultiReduction
    return isinstance(op, (*others, vector.ConstantMask))


def _has_no_instruction(op: Operation) -> bool:
    if isinstance(op, vector.Access):
        return not op.has_contiguous_rows
    if isinstance(op, ScalableSlice):
        return op.may_fault() or not (
            op.part.scalable[0] and all(map(is_register, vector_types(op)))
        )
    return isinstance(op, vector.Reduction) and not vector_reductions.is_direct(op)


def row_type(value: Value) -> VectorType:
    type = llvm_type(value.type)
    assert isinstance(type, VectorType)
    return type


def splat(c: Converter, number: Value, type: VectorType) -> Value:
    first = c.emit("insertelement", (c.poison(type), number, c.constant(0)), type)
    return c.emit("shufflevector", (first, c.poison(type)), type, mask=(0,) * type.shape[0])


def lane_numbers(c: Converter, type: VectorType) -> Value:
    if type.scalable[0]:
        return c.intrinsic("stepvector", (), type)
    numbers = tuple(Number(lane, type.element) for lane in range(type.shape[0]))
    return c.literal("constant", type, value=Dense(numbers, type))


@lowers("vector.vscale")
def vscale(op: vector.VScale, c: Converter) -> Value:
    return c.intrinsic("vscale", (), i64)


@lowers("vector.step")
def step(op: vector.Step, c: Converter) -> Value:
    return lane_numbers(c, row_type(op.result))


@lowers("vector.broadcast")
def broadcast(op: vector.Broadcast, c: Converter) -> Value:
    return splat(c, c[op.source], row_type(op.result))


@lowers("vector.from_elements")
def from_elements(op: vector.FromElements, c: Converter) -> Value:
    lanes = c.poison(row_type(op.result))
    for lane, element in enumerate(op.operands):
        lanes = c.emit("insertelement", (lanes, c[element], c.constant(lane)), lanes.type)
    return lanes


#   vector.create_mask %n : vector<[4]xi1>   =>   llvm.get.active.lane.mask(0, max(%n, 0)): whilelo
#   vector.create_mask %n : vector<4xi1>     =>   [0, 1, 2, 3] < splat %n
@lowers("vector.create_mask")
def create_mask(op: vector.CreateMask, c: Converter) -> Value:
    type, count = row_type(op.result), c.intrinsic("smax", [c[op.bounds[0]], c.constant(0)])
    if type.scalable[0]:
        return c.intrinsic("get.active.lane.mask", [c.constant(0), count], type)
    narrow = VectorType(type.shape, i32)  # More of these fit in a register than of i64.
    count = c.resize(c.intrinsic("smin", [count, c.constant(type.shape[0])]), i32)
    return c.compare("slt", lane_numbers(c, narrow), splat(c, count, narrow))


def _lane(c: Converter, position: list[int | Value]) -> Value:
    (at,) = position or [0]  # A 0-d vector is held as a vector of one lane.
    return c[at] if isinstance(at, Value) else c.constant(at)


def _row_position(op: AtPosition) -> Iterable[int]:
    return (at for at in op.static_position if at is not None)


@lowers("vector.extract")
def extract(op: vector.Extract, c: Converter) -> Value:
    source = c[op.source]
    if op.source.type.rank < 2:
        return c.emit("extractelement", (source, _lane(c, op.position)), source.type.element)
    return c.extract(source, *_row_position(op))


@lowers("vector.insert")
def insert(op: vector.Insert, c: Converter) -> Value:
    dest, value = c[op.dest], c[op.value]
    if op.dest.type.rank < 2:
        return c.emit("insertelement", (dest, value, _lane(c, op.position)), dest.type)
    return c.insert(dest, value, *_row_position(op))


@lowers("vector.scalable.extract", "vector.scalable.insert")
def scalable_slice(op: ScalableSlice, c: Converter) -> Value:
    operands = [*c.all(op.operands[::-1]), c.constant(op.start)]
    return c.intrinsic(op.name.replace(".scalable", ""), operands, row_type(op.result))


@lowers("vector.shuffle")
def shuffle(op: vector.Shuffle, c: Converter) -> Value:
    """LLVM wants two operands of one length, so the shorter is padded first."""
    length, first_length = max(op.lengths), op.lengths[0]

    def padded(value: Value) -> Value:
        own = vector_type(value).shape[0]
        picks = [lane % own for lane in range(length)]
        return value if own == length else vector_reductions.shuffle(c, value, value, picks)

    picks = [max(at, 0) if at < first_length else at - first_length + length for at in op.picks]
    return vector_reductions.shuffle(c, padded(c[op.first]), padded(c[op.second]), picks)


#   vector.maskedload %m[%i], %mask, %idle   =>   llvm.masked.load(&%m.data[%i], %mask, %idle)
@lowers("vector.load", "vector.maskedload")
def load(op: vector.Load | vector.MaskedLoad, c: Converter) -> Value:
    element, address = op.result.type.element, c.address(c.memref(op.base), c.all(op.indices))
    type = row_type(op.result).with_element(storage_type(element))
    if isinstance(op, vector.Load):
        return c.from_storage(c.load(address, type), element)
    operands = [address, c[op.mask], c.to_storage(c[op.pass_thru], element)]
    # LLVM 22 merges a select on the same mask into the load, and so moves the load down to it, even
    # past a store. It does not look through a freeze.
    lanes = c.emit("freeze", [c.intrinsic("masked.load", operands, type)], type)
    return c.from_storage(lanes, element)


@lowers("vector.store", "vector.maskedstore")
def store(op: vector.Store | vector.MaskedStore, c: Converter) -> None:
    address = c.address(c.memref(op.base), c.all(op.indices))
    lanes = c.to_storage(c[op.value], op.value.type.element)
    if isinstance(op, vector.Store):
        c.store(lanes, address)
    else:
        c.void_intrinsic("masked.store", [lanes, address, c[op.mask]])
