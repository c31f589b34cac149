"""Cuts each outermost parallel loop into *shares*, one for each thread.

    %r = scf.parallel (%i) ...         func.func @share(%share, %partials, ...) {
        init (%init) {                   %partials[%share] = the tile numbered %share
      ...                        =>    }
    }                                  call @share(%shares, ...) {ssalab.shared}
                                       %r = scf.for over %partials, starting from %init

The shares depend only on the bounds and the number of threads, and are combined in order. So the
result never depends on which thread is faster. A loop where it could stays on one thread.
"""

from __future__ import annotations

from ssalab.dialects import func, memref, scf
from ssalab.dialects.builtin import Module
from ssalab.dialects.reductions import BY_ATOMIC
from ssalab.ir.core import Block, Operation, Region
from ssalab.ir.types import MemRefType, index
from ssalab.passes import parallel_loops as loops
from ssalab.passes.calls import Calls, called_in
from ssalab.passes.convert_to_llvm.symbols import ON_THREADS, SHARED
from ssalab.passes.index_arithmetic import IndexArithmetic, known
from ssalab.passes.insert_checks import marks
from ssalab.passes.outlining import fresh_names, outline
from ssalab.passes.remarks import Declined
from ssalab.passes.scf_parallel_loop_tiling import one_tile


def share_loops(module: Module, threads: int) -> None:
    symbols, names = module.symbols, fresh_names(module, "share")

    def needs_one_thread(op: Operation) -> bool:
        if isinstance(op, memref.AtomicRMW):
            return op.kind == "assign" or BY_ATOMIC[op.kind].rounds or bool(op.result.uses)
        if isinstance(op, func.Call):
            callee = symbols[op.callee]
            prints = op.callee.startswith("print") and not callee.regions[0].blocks
            return prints or marks.question_of(callee) == "enter"  # Recursion has one counter.
        return op.name == "vector.print"

    calls = Calls(module)
    unshareable = calls.reaching(needs_one_thread)
    outermost = [
        loop
        for loop in module.find(scf.Parallel)
        if not any(isinstance(op, scf.Parallel) for op in loop.ancestors())
    ]
    for loop in outermost:
        if any(map(needs_one_thread, loop.walk())) or called_in(loop) & unshareable:
            continue
        try:
            loops.require_plain_reductions(loop)
        except Declined:
            continue
        _share(module, loop, threads, next(names))


def _share(module: Module, loop: scf.Parallel, threads: int, name: str) -> None:
    b = IndexArithmetic.in_front_of(loop)
    counts = loops.trip_counts(b, loop, {})
    # Cut along the first axis, unless it is known to be too short to keep every thread busy.
    too_short = [isinstance(n, int) and n < threads for n in map(known, counts)]
    axis = 0 if all(too_short) else too_short.index(False)
    size = b.value(b.larger(b.divided_up(counts[axis], threads), 1))
    is_empty = b.cmpi("eq", b.product(counts), 0)
    shares = b.select(is_empty, 0, b.ceildivui(counts[axis], size))
    partials = [b.alloca(MemRefType((threads,), result.type.element)) for result in loop.results]
    with b.inside(Block([index], location=loop.location)) as body:
        share = body.arguments[0]
        starts, extents = [b.constant(0) for _ in counts], [b.value(count) for count in counts]
        starts[axis] = b.muli(share, size)
        extents[axis] = b.minsi(size, b.subi(counts[axis], starts[axis]))
        for part, memory in zip(one_tile(b, loop, starts, extents), partials, strict=True):
            b.store(part, memory, share)
        b.make(func.Return)
    _, taken = outline(module, Region([body]), name)
    b.make(func.Call, [shares, *taken], callee=name, types=[], attributes={SHARED: ON_THREADS})
    loop.replace_with(loops.combine_partials(b, loop, partials, shares))
