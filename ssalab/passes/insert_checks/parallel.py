"""The tests for parallel loops and atomic operations. Races are left to the interpreter."""

from __future__ import annotations

from ssalab.dialects import affine, memref, scf
from ssalab.passes.insert_checks.checker import Checker, checks
from ssalab.passes.lower_affine.expand import expand_map


@checks("scf.parallel")
def steps(op: scf.Parallel, c: Checker) -> None:
    for step in op.steps:
        c.positive_step(step)


@checks("affine.parallel")
def affine_bounds(op: affine.Parallel, c: Checker) -> None:
    for map, inputs in op.bounds if op.may_fault() else ():
        expand_map(c, map, inputs)


@checks("memref.atomic_rmw")
def atomic_access(op: memref.AtomicRMW, c: Checker) -> None:
    c.in_bounds(op.memref, op.indices)
