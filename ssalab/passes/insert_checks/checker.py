"""Builds tests. Each topic's file says which operation needs which, in the table CHECKS."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from ssalab.dialects import arith, cf, faults, func
from ssalab.dialects.arith import constant_value
from ssalab.dialects.builtin import Module
from ssalab.dialects.emitter import Emitter, ValueLike
from ssalab.dialects.faults import Fault
from ssalab.dialects.slices import Slice
from ssalab.ir import limits
from ssalab.ir.core import Block, Operation, Region, SomeOp, Value, types_of
from ssalab.ir.types import FunctionType, ScalarType, Type, i1
from ssalab.passes.building import rank_of
from ssalab.passes.insert_checks import marks

Check = TypeVar("Check", bound=Callable[[Any, "Checker"], None])

CHECKS: dict[str, Callable[[Any, Checker], None]] = {}
# For a container of truth values, such as VectorType: an i1 that says whether all of them hold.
EVERY: dict[type, Callable[[Checker, Value], Value]] = {}

_REUSED = ("arith.", "memref.dim", "memref.rank", "tensor.dim", "tensor.rank", "cf.assert")
_SAME_EACH_TIME = ("explain", "stride", "offset")  # the questions that time does not affect


def checks(*names: str) -> Callable[[Check], Check]:
    """Make `function(op, checker)` the one that tests the operations with these names."""

    def register(function: Check) -> Check:
        CHECKS.update(dict.fromkeys(names, function))
        return function

    return register


class Checker(Emitter):
    """An emitter that never repeats what is in scope already, so no test is made twice."""

    def __init__(self, module: Module) -> None:
        super().__init__()
        self.module, self.symbols = module, module.symbols
        self.known: dict[Hashable, Any] = {}
        self.questions = {
            (marks.question_of(function), function.function_type): function.sym_name
            for function in module.functions
            if marks.question_of(function)
        }

    def move_to(self, op: Operation) -> None:
        self.block, self.before, self.location = op.block, op, op.location

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is made inside is forgotten at the end, like the values of a block."""
        size = len(self.known)
        yield
        while len(self.known) > size:
            self.known.popitem()

    def remember(self, op: SomeOp) -> SomeOp:
        """The first operation in scope that does the same as `op`, which may be `op` itself."""
        if op.name.startswith(_REUSED) or self.asked_by(op) in _SAME_EACH_TIME:
            attributes = () if isinstance(op, cf.Assert) else op.attributes.items()
            key = (op.name, *op.operands, *attributes, *types_of(op.results))
            with suppress(TypeError):  # An attribute that is a dictionary cannot be part of a key.
                op = self.known.setdefault(key, op)
        return op

    def insert(self, op: SomeOp) -> SomeOp:
        earlier = self.remember(op)
        if earlier is op:
            return super().insert(op)
        op.erase()
        return earlier

    def require(
        self, holds: Value, fault: Callable[..., Fault], *arguments: Any, words: str = ""
    ) -> None:
        """Stop with `fault(*arguments)` unless `holds`. An argument may be a value, or a list.

        If one is, then `words` are the message for an engine that cannot fill it in.
        """
        if holds.type is not i1:
            holds = EVERY[type(holds.type)](self, holds)
        numbers: list[Value] = []
        attributes: dict[str, Any] = {
            marks.FAULT: marks.describe([fault.__name__, *arguments], numbers)
        }
        test: Any = holds.op
        if not numbers:
            words = fault(*arguments).message
        elif isinstance(test, arith.CmpI) and list(test.operands[: len(numbers)]) == numbers:
            attributes[marks.COMPARISON] = test.predicate
        else:
            holds = self.ask("explain", *numbers, holds, gives=i1).result
        self.make(cf.Assert, holds, message=f"{self.location}: {words}", attributes=attributes)

    def ask(self, question: str, *operands: Value, gives: Type | None = None) -> func.Call:
        """A call to one of `marks.QUESTIONS`."""
        signature = FunctionType(tuple(types_of(operands)), (gives,) if gives else ())
        if (question, signature) not in self.questions:
            self.questions[question, signature] = self._define(question, signature)
        callee = self.questions[question, signature]
        call = self.make(func.Call, operands, callee=callee, types=signature.results)
        for result in call.results:
            result.name = question
        return call

    def asked_by(self, op: Operation | None) -> str:
        """The question that `op` asks, or ""."""
        return marks.question_of(self.symbols[op.callee]) if isinstance(op, func.Call) else ""

    def _define(self, question: str, signature: FunctionType) -> str:
        name, body = f"ssalab.{question}", Block(signature.inputs)
        while name in self.symbols:
            name = f"ssalab.{question}.{len(self.symbols)}" if "." not in name[7:] else f"{name}_"
        b = Emitter(body)
        echoes = signature.results and signature.results == signature.inputs[-1:]
        answer = body.arguments[-1:] if echoes else [b.constant(True) for _ in signature.results]
        b.make(func.Return, answer)
        self.symbols[name] = Emitter(self.module.body).make(
            func.Func,
            regions=[Region([body])],
            sym_name=name,
            function_type=signature,
            sym_visibility="private",
            attributes={marks.QUESTION: question},
        )
        return name

    def named(self, value: Value, name: str) -> Value:
        value.name = value.name or name
        return value

    # Tests that memrefs, tensors and vectors share

    def size(self, container: Value, axis: int) -> Value:
        static = container.type.shape[axis] if container.type.ranked else None
        return (
            self.named(self.dim(container, axis), "size") if static is None else self.value(static)
        )

    def rank(self, container: Value) -> Value:
        return (
            self.value(container.type.rank) if container.type.ranked else rank_of(self, container)
        )

    def index_in_bounds(self, index: Value, size: ValueLike, axis: int) -> None:
        at, extent = (
            constant_value(index),
            size if isinstance(size, int) else constant_value(self.value(size)),
        )
        if at is None or extent is None or not 0 <= at < extent:
            size = self.value(size)
            holds = self.named(self.cmpi("ult", index, size), "in_bounds")
            words = f"the index is out of bounds for dimension {axis}"
            self.require(holds, faults.out_of_bounds, index, size, axis, words=words)

    def in_bounds(self, container: Value, indices: Sequence[Value]) -> None:
        for axis, index in enumerate(indices):
            static = container.type.shape[axis]
            self.index_in_bounds(
                index, self.size(container, axis) if static is None else static, axis
            )

    def has_axis(self, container: Value, axis: Value) -> None:
        rank = self.rank(container)
        words = "this dimension is out of bounds for the rank"
        self.require(
            self.cmpi("ult", axis, rank), faults.no_such_dimension, axis, rank, words=words
        )

    def cast_finds(self, what: str, found: Value, wanted: int) -> None:
        words = f"this cast fails: the {what} is not {wanted}"
        holds = self.cmpi("eq", found, wanted)
        self.require(holds, faults.failed_cast, what, found, wanted, words=words)

    def cast_shape(self, source: Value, target: Type) -> None:
        if target.ranked and not source.type.ranked:
            self.cast_finds("rank", self.rank(source), target.rank)
        for axis, wanted in enumerate(target.shape):
            if wanted is not None and not (
                source.type.ranked and source.type.shape[axis] == wanted
            ):
                self.cast_finds(f"size of dimension {axis}", self.size(source, axis), wanted)

    def same_sizes(self, first: Sequence[Value], second: Sequence[Value]) -> None:
        for a, b in zip(first, second, strict=True):
            if a is not b:
                words = "the shapes do not agree"
                self.require(
                    self.cmpi("eq", a, b), faults.shapes_differ, first, second, words=words
                )

    def same_shape(self, first: Value, second: Value) -> None:
        words, ranks = "the shapes do not agree", (self.rank(first), self.rank(second))
        if ranks[0] is not ranks[1]:
            self.require(self.cmpi("eq", *ranks), faults.shapes_differ, *ranks, words=words)
        if first.type.ranked or second.type.ranked:
            axes = range(max(first.type.rank, second.type.rank))
            self.same_sizes(*([self.size(one, axis) for axis in axes] for one in (first, second)))
            return
        with self.for_(0, ranks[0]) as loop, self.scope():
            sizes = [[self.dim(one, loop.index)] for one in (first, second)]
            self.same_sizes(*sizes)

    def slice_fits(self, op: Slice, container: Value) -> None:
        for axis, span in enumerate(zip(op.offsets, op.sizes, op.strides, strict=True)):
            if container.type.shape[axis] is None or any(isinstance(x, Value) for x in span):
                numbers = [*map(self.value, span), self.size(container, axis)]
                words = f"the slice is out of bounds for dimension {axis}"
                fits = self.named(self._span_fits(*numbers), "fits")
                self.require(fits, faults.slice_out_of_bounds, *numbers, axis, words=words)

    def _span_fits(self, offset: Value, size: Value, stride: Value, extent: Value) -> Value:
        after = self.subi(extent, offset)
        if constant_value(stride) == 1:
            return self.andi(self.cmpi("ule", offset, extent), self.cmpi("ule", size, after))
        # It divides the room by the stride, as multiplying the size by it could overflow.
        room = self.select(self.cmpi("slt", stride, 0), offset, self.subi(after, 1))
        steps = self.divui(room, self.maxui(self.absi(stride), 1))
        steps = self.select(self.cmpi("eq", stride, 0), 2**63 - 2, steps)
        inside = self.andi(
            self.cmpi("ult", offset, extent), self.cmpi("ule", self.subi(size, 1), steps)
        )
        return self.select(self.cmpi("eq", size, 0), self.cmpi("ule", offset, extent), inside)

    def allocation_fits(self, sizes: Sequence[int | Value], element: ScalarType) -> None:
        """The product is capped after each step, so it cannot overflow. Negative counts as huge."""
        too_large = limits.ALLOCATION_BYTES + 1
        static = max(8, 1 << (element.width - 1).bit_length()) // 8
        for size in sizes:
            static *= 1 if isinstance(size, Value) else max(size, 1)
        dynamic = [size for size in sizes if isinstance(size, Value)]
        if dynamic or static >= too_large:
            total = self.value(min(static, too_large))
            for size in dynamic:
                factor = self.minui(self.maxui(size, 1), too_large)
                total = self.minui(self.muli(total, factor), too_large)
            fits = self.named(self.cmpi("ult", total, too_large), "fits")
            limit = f"{limits.ALLOCATION_BYTES:,} bytes"
            words = f"a size is negative, or this allocation goes past the limit of {limit}"
            self.require(fits, faults.bad_allocation, list(sizes), limit, words=words)

    def positive_step(self, step: Value, unsigned: bool = False) -> None:
        if step.type is i1 or (constant_value(step) or 0) < 1:
            holds = self.cmpi("ne" if unsigned else "sgt", step, 0)
            self.require(
                holds, faults.bad_step, step, words="the step of a loop must be at least 1"
            )
