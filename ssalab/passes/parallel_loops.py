"""What the passes that reshape an scf.parallel have in common.

They think in *trips*: along each axis, trip k has the index lower + k * step. A box of trips is
numbered row by row, so a single number can stand for a point in any number of dimensions.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from ssalab.dialects import cf, memref, scf
from ssalab.dialects.arith import Constant, constant_value
from ssalab.dialects.emitter import Emitter
from ssalab.ir.affine import wrap_index
from ssalab.ir.core import Block, Region, Value, types_of
from ssalab.ir.numbers import unsigned
from ssalab.ir.types import ScalarType, Type, VectorType, index
from ssalab.passes.outlining import captured, copy_constants_into
from ssalab.passes.reductions import region_combiner
from ssalab.passes.remarks import Declined

Index = Value | int
# What each operation does to two constants, and the right operand that changes nothing.
FOLDS: dict[str, tuple[Callable[[int, int], int], int | None]] = {
    "addi": (operator.add, 0),
    "subi": (operator.sub, 0),
    "muli": (operator.mul, 1),
    "minsi": (min, None),
    "maxsi": (max, None),
    "ceildivui": (lambda a, b: -(-unsigned(a, 64) // b), 1),
}


def known(value: Index) -> Index:
    """The number that `value` is, if it is a constant."""
    number = constant_value(value) if isinstance(value, Value) else value
    return value if number is None else int(number)


def compute(b: Emitter, name: str, x: Index, y: Index) -> Index:
    """`arith.NAME x, y`, without the clutter of adding 0 or multiplying by 1."""
    function, neutral = FOLDS[name]
    left, right = known(x), known(y)
    if isinstance(left, int) and isinstance(right, int):
        return wrap_index(function(left, right))
    if right == neutral or (name == "maxsi" and right == 0 and _is_size(x)):
        return x
    if left == neutral and name in ("addi", "muli"):
        return y
    return b.op(f"arith.{name}", b.value(x), b.value(y)).result


def _is_size(value: Index) -> bool:
    return isinstance(value, Value) and isinstance(value.op, memref.Dim)


def named(b: Emitter, value: Index, name: str | None) -> Value:
    """`value` as a Value, called `name` unless it is a constant or has a name already."""
    result = b.value(value)
    if isinstance(known(result), Value):
        result.name = result.name or name
    return result


def product(b: Emitter, factors: Sequence[Index]) -> Index:
    return reduce(lambda x, y: compute(b, "muli", x, y), factors)


def trip_counts(b: Emitter, loop: scf.Parallel, values: dict[Value, Value]) -> list[Index]:
    """How many trips each axis has. `values` maps the loop's operands to their copies, if any."""
    counts = []
    for bounds in zip(loop.lowers, loop.uppers, loop.steps, strict=True):
        lower, upper, step = (values.get(bound, bound) for bound in bounds)
        if constant_value(step) is None:
            b.make(cf.Assert, b.cmpi("sgt", step, 0), message="a loop's step must be at least 1")
        span = compute(b, "subi", compute(b, "maxsi", upper, lower), lower)
        counts.append(compute(b, "ceildivui", span, step))
    return counts


def unflatten(b: Emitter, number: Value, counts: Sequence[Index]) -> list[Index]:
    """The trip along each axis, for the point with this `number`."""
    trips: list[Index] = []
    for count in reversed(counts[1:]):
        trips.append(b.remui(number, count))
        number = b.divui(number, count)
    return [number, *reversed(trips)]


def bind_indices(
    b: Emitter, loop: scf.Parallel, trips: Sequence[Index], values: dict[Value, Value]
) -> None:
    """Compute the loop's indices at `trips`, and enter them in `values`."""
    for old, lower, step, trip in zip(loop.indices, loop.lowers, loop.steps, trips, strict=True):
        distance = compute(b, "muli", trip, values.get(step, step))
        values[old] = named(b, compute(b, "addi", values.get(lower, lower), distance), old.name)


def copy_block(b: Emitter, block: Block, values: dict[Value, Value]) -> list[Value]:
    """Copy all but the terminator, and return what that would have been given."""
    for op in block.ops[:-1]:
        b.insert(op.clone(values))
    return [values.get(value, value) for value in block.terminator.operands]


def copy_iteration(
    b: Emitter, loop: scf.Parallel, trips: Sequence[Index], values: dict[Value, Value]
) -> list[Value]:
    """One iteration of `loop`, written out. Returns the values that it offers to scf.reduce."""
    bind_indices(b, loop, trips, values)
    return copy_block(b, loop.body, values)


def combine(b: Emitter, region: Region, x: Value, y: Value, values: dict[Value, Value]) -> Value:
    """A region of scf.reduce, written out for `x` and `y`."""
    copies = {value: values.get(value, value) for value in captured(region)}
    copies.update(zip(region.blocks[0].arguments, (x, y), strict=True))
    return copy_block(b, region.blocks[0], copies)[0]


def combine_partials(
    b: Emitter, loop: scf.Parallel, partials: Sequence[Value], count: Value
) -> list[Value]:
    """The loop's results: each init, combined in order with `count` elements of its memref."""
    if not partials:
        return []
    with b.for_(0, count, iter_args=loop.inits) as fold:
        fold.index.name, totals = "k", []
        for region, acc, memory in zip(loop.reduce.regions, fold.iter_args, partials, strict=True):
            acc.name = "acc"
            totals.append(combine(b, region, acc, named(b, b.load(memory, fold.index), "part"), {}))
        b.yield_(*totals)
    return fold.results


def identity_of(region: Region) -> Any:
    """The number that changes nothing in this region of scf.reduce. None if unknown."""
    combiner, type = region_combiner(region), region.blocks[0].arguments[0].type
    is_known = combiner and isinstance(type, ScalarType | VectorType)
    return combiner.identity(type) if combiner and is_known else None


def free_combiners(loop: scf.Parallel) -> None:
    """Make sure that the regions of scf.reduce can be copied to the outside of the loop."""
    for region in loop.reduce.regions:
        for value in captured(region):
            if loop.contains(value) and not isinstance(value.op, Constant):
                raise Declined(
                    f"a region of its scf.reduce uses {value}, which belongs to one iteration",
                    "compute that value before the loop, or inside the region",
                )
    for region in loop.reduce.regions:
        copy_constants_into(region)


def require_plain_reductions(loop: scf.Parallel) -> None:
    """The same, and that partial results can be kept in a memref."""
    for result in loop.results:
        if not isinstance(result.type, ScalarType):
            raise Declined(f"it reduces a {result.type}, and a partial result must be a number")
    free_combiners(loop)


def combining_region(
    b: Emitter, type: Type, ending: str, fill: Callable[[Value, Value], Value]
) -> Region:
    """^bb0(%lhs, %rhs): ... ENDING fill(%lhs, %rhs)"""
    block = Block(location=b.here())
    with b.inside(block):
        b.op(ending, fill(block.add_argument(type, "lhs"), block.add_argument(type, "rhs")))
    return Region([block])


def new_parallel(
    b: Emitter, bounds: Iterable[Iterable[Index]], inits: Sequence[Value]
) -> scf.Parallel:
    """A loop with these lower bounds, upper bounds and steps, and an empty body."""
    lowers, uppers, steps = ([b.value(bound) for bound in group] for group in bounds)
    regions = [Region([Block([index] * len(steps), location=b.here())])]
    return b.make(
        scf.Parallel, lowers, uppers, steps, inits, types=types_of(inits), regions=regions
    )


def reduce_like(b: Emitter, loop: scf.Parallel, offered: Sequence[Value]) -> None:
    """End a body with a copy of the scf.reduce of `loop`."""
    b.insert(loop.reduce.clone()).set_operands(offered)
