"""scf.parallel becomes a nest of scf.for, which is then lowered like any other."""

from __future__ import annotations

from collections.abc import Sequence

from ssalab.dialects import scf
from ssalab.ir.core import Block, Value
from ssalab.passes.rewrite import Rewriter, pattern


# Any order is right, so the plain one is. Each reduction gets one of the iter_args.
#
#   scf.parallel (%i, %j) ... init (%zero) {        scf.for %i ... iter_args(%outer = %zero) {
#     %x = ...                                        %r = scf.for %j ... iter_args(%acc = %outer) {
#     scf.reduce(%x) {                        =>        %x = ...
#     ^bb0(%a, %b):                                     %s = arith.addf %acc, %x
#       %s = arith.addf %a, %b                          scf.yield %s
#       scf.reduce.return %s                          }
#     }                                               scf.yield %r
#   }                                               }
@pattern("scf.parallel")
def lower_parallel(op: scf.Parallel, rewriter: Rewriter) -> None:
    nest: list[scf.For] = []
    carried, reduce = op.inits, op.reduce
    for old, *bounds in zip(op.indices, op.lowers, op.uppers, op.steps, strict=True):
        loop = rewriter.for_(bounds[0], bounds[1], bounds[2], carried).op
        if nest:
            rewriter.yield_(*loop.results)
        nest.append(loop)
        loop.index.name, carried = old.name, loop.iter_args
        for acc in carried:
            acc.name = "acc"
        rewriter.block, rewriter.before = loop.body, None
    offered = move_block(rewriter, op.body, [loop.index for loop in nest])
    triples = zip(reduce.regions, carried, offered, strict=True)
    rewriter.yield_(*(move_block(rewriter, r.blocks[0], [acc, x])[0] for r, acc, x in triples))
    rewriter.replace(op, nest[0].results)


def move_block(rewriter: Rewriter, block: Block, arguments: Sequence[Value]) -> Sequence[Value]:
    """Move all but the terminator here, with these `arguments`. Returns what it is given."""
    for old, new in zip(block.arguments, arguments, strict=True):
        rewriter.replace_uses(old, new)
    for op in block.ops[:-1]:
        rewriter.insert(op)
    return block.terminator.operands


PATTERNS = [lower_parallel]
