"""scf.parallel becomes a nest of scf.for, which is then lowered like any other."""

from __future__ import annotations

from ssalab.dialects import scf
from ssalab.passes.parallel_loops import move_iteration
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
    carried = op.inits
    for old, lower, upper, step in zip(op.indices, op.lowers, op.uppers, op.steps, strict=True):
        loop = rewriter.for_(lower, upper, step, carried).op
        if nest:
            rewriter.yield_(*loop.results)
        nest.append(loop)
        loop.index.name, carried = old.name, loop.iter_args
        for acc in carried:
            acc.name = "acc"
        rewriter.block, rewriter.before = loop.body, None
    rewriter.yield_(*move_iteration(rewriter, op, [loop.index for loop in nest], carried))
    rewriter.replace(op, nest[0].results)


PATTERNS = [lower_parallel]
