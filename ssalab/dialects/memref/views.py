"""Asking about a memref's shape, and making other views of the same memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ssalab.dialects import faults
from ssalab.dialects.arith import constant_value
from ssalab.dialects.base import Meaning, Op, PureOp
from ssalab.dialects.kinds import ANY_MEMREF, INDEX, MEMREF
from ssalab.dialects.lazy import np
from ssalab.dialects.machine import Buffer, Machine
from ssalab.dialects.operands import MixedOperands, Operand
from ssalab.dialects.slices import Slice, kept_axes
from ssalab.ir.core import Value
from ssalab.ir.types import MemRefType, Shape, Strided, Type, index, shapes_agree, sizes_agree


def memref_type(value: Value) -> MemRefType:
    assert isinstance(value.type, MemRefType)
    return value.type


class DimOf(Op):
    """The size of one dimension of a memref or a tensor."""

    result_count = 1
    source: Operand
    axis: Operand

    def infer_types(self) -> Sequence[Type]:
        return [index]

    def verify(self) -> None:
        if self.source.type.ranked and self.source.type.rank == 0:
            raise self.error(f"{self.source.type} has no dimensions to ask about", at=self.source)

    def may_fault(self) -> bool:
        axis = constant_value(self.axis)
        return axis is None or not 0 <= axis < self.source.type.rank

    def meaning(self, machine: Machine) -> Meaning:
        def run(source: Any, axis: int) -> Any:
            if not 0 <= axis < len(source.shape):
                raise faults.no_such_dimension(axis, len(source.shape))
            return source.shape[axis]

        return run


class RankOf(PureOp):
    """The number of dimensions of a memref or a tensor."""

    def infer_types(self) -> Sequence[Type]:
        return [index]

    def meaning(self, machine: Machine) -> Meaning:
        return lambda source: len(source.shape)


class Dim(DimOf):
    names = ("memref.dim",)
    source = Operand(ANY_MEMREF)
    axis = Operand(INDEX)
    syntax = "attr-dict $source, $axis : type($source)"


class Rank(RankOf):
    names = ("memref.rank",)
    source = Operand(ANY_MEMREF)
    syntax = "$source attr-dict : type($source)"


def check_cast_shape(shape: Sequence[int], target: Type) -> None:
    if target.ranked and len(shape) != target.rank:
        raise faults.failed_cast("rank", len(shape), target.rank)
    for axis, (found, wanted) in enumerate(zip(shape, target.shape, strict=False)):
        if wanted is not None and found != wanted:
            raise faults.failed_cast(f"size of dimension {axis}", found, wanted)


class Cast(Op):
    """The same memory, with more or less known about its sizes and strides."""

    names = ("memref.cast",)
    result_count = 1
    result_kind = ANY_MEMREF
    source = Operand(ANY_MEMREF)
    syntax = "$source attr-dict : type($source) to type($result)"

    def verify(self) -> None:
        source, target = memref_type(self.source), memref_type(self.result)
        if source.element is not target.element or source.space != target.space:
            reason = "their elements and memory spaces must be the same"
        elif not (source.ranked or target.ranked):
            reason = "one of them must have a rank"
        elif not shapes_agree(source, target):
            reason = "their shapes differ"
        elif source.ranked and target.ranked and not _layouts_agree(source, target):
            reason = "their strides or offsets differ"
        else:
            return
        note = "a cast only hides a size behind ?, or states one that was hidden"
        raise self.error(f"{source} cannot be cast to {target}: {reason}", note)

    def may_fault(self) -> bool:
        """Whether the new type claims something that the old one does not."""
        source, target = memref_type(self.source), memref_type(self.result)
        if not (source.ranked and target.ranked):
            return target.ranked
        facts = [
            (*type.shape, *type.strided.strides, type.strided.offset) for type in (source, target)
        ]
        claims_no_gaps = target.layout is None and source.layout is not None
        return claims_no_gaps or any(b not in (None, a) for a, b in zip(*facts, strict=True))

    def meaning(self, machine: Machine) -> Meaning:
        target = memref_type(self.result)

        def run(buffer: Buffer) -> Buffer:
            check_cast_shape(buffer.shape, target)
            if target.ranked and buffer.data.size:
                layout = target.strided if target.layout else Strided.row_major(buffer.shape)
                if layout.offset not in (None, buffer.offset):
                    raise faults.failed_cast("offset", buffer.offset, layout.offset or 0)
                for axis, wanted in enumerate(layout.strides):
                    found = buffer.strides[axis]
                    if wanted is not None and found != wanted and buffer.shape[axis] > 1:
                        raise faults.failed_cast(f"stride of dimension {axis}", found, wanted)
            return buffer

        return run


def _layouts_agree(a: MemRefType, b: MemRefType) -> bool:
    """A dimension of size 1 is never stepped along, so its stride does not matter."""
    axes = [axis for axis in range(a.rank) if 1 not in (a.shape[axis], b.shape[axis])]
    first, second = ([t.strided.offset, *(t.strided.strides[x] for x in axes)] for t in (a, b))
    return sizes_agree(first, second)


def _times(a: int | None, b: int | None) -> int | None:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def subview_type(source: MemRefType, offsets: Shape, sizes: Shape, strides: Shape) -> MemRefType:
    """The type of a subview that keeps every dimension."""
    layout = source.strided
    skipped = [layout.offset, *map(_times, offsets, layout.strides)]
    offset = None if None in skipped else sum(filter(None, skipped))
    new_strides = tuple(map(_times, strides, layout.strides))
    return replace(source, shape=sizes, layout=Strided(new_strides, offset))


class Subview(Slice):
    names = ("memref.subview",)
    result_count = 1
    result_kind = MEMREF
    source = Operand(MEMREF)
    offsets = MixedOperands("static_offsets")
    sizes = MixedOperands("static_sizes")
    strides = MixedOperands("static_strides")
    syntax = "$source[$offsets] [$sizes] [$strides] attr-dict : type($source) to type($result)"

    @property
    def full_type(self) -> MemRefType:
        static = (self.static_offsets, self.static_sizes, self.static_strides)
        return subview_type(memref_type(self.source), *static)

    def kept_axes(self) -> Sequence[int] | None:
        """The source's axes that the result has. Their strides tell apart those of size 1."""
        full, result = self.full_type, memref_type(self.result)
        wanted = list(zip(result.shape, result.strided.strides, strict=True))
        kept: list[int] = []
        for axis, size_and_stride in enumerate(zip(full.shape, full.strided.strides, strict=True)):
            if wanted[len(kept) : len(kept) + 1] == [size_and_stride]:
                kept.append(axis)
            elif size_and_stride[0] != 1:
                return None
        return kept if len(kept) == result.rank else None

    def verify(self) -> None:
        result = memref_type(self.result)
        self.verify_slice(self.source.type, result)
        full = self.full_type
        same_start = (full.strided.offset, full.space) == (result.strided.offset, result.space)
        if not same_start or self.kept_axes() is None:
            axes = kept_axes(full.shape, result.shape) or []
            layout = Strided(
                tuple(full.strided.strides[axis] for axis in axes), full.strided.offset
            )
            raise self.error(
                f"this subview has the type {replace(full, shape=result.shape, layout=layout)}, "
                f"not {result}",
                note="a view steps through its source's memory, so its type gives those strides",
            )

    def meaning(self, machine: Machine) -> Meaning:
        kept = self.kept_axes() or []

        def run(source: Buffer, *dynamic: int) -> Buffer:
            spans = self.spans(dynamic, source.shape)
            pairs = list(zip(spans, source.strides, strict=True))
            offset = source.offset + sum(start * stride for (start, _, _), stride in pairs)
            strides = tuple(spans[axis][2] * source.strides[axis] for axis in kept)
            from_start: Any = (*(slice(start, None) for start, _, _ in spans), ...)
            corner = source.data[from_start]
            shape = [spans[axis][1] for axis in kept]
            steps = [s * corner.itemsize * (n > 1) for s, n in zip(strides, shape, strict=True)]
            data = np.lib.stride_tricks.as_strided(corner, shape, steps)
            return Buffer(data, source.element, source.allocation, strides, offset)

        return run
