"""Lowers whatever is left of a module to the llvm dialect, with only the passes that it needs."""

from __future__ import annotations

from ssalab.dialects.builtin import Module
from ssalab.engines import runtime
from ssalab.engines.lowering import parallel, tensors, vectors
from ssalab.engines.lowering.job import Job, Target
from ssalab.ir.collector import collector_paused
from ssalab.passes.convert_to_llvm.signatures import record_signatures
from ssalab.passes.insert_checks.progress import remove_polls
from ssalab.passes.pipeline import require_module

__all__ = ["Target", "lower"]


@collector_paused()
def lower(
    module: Module,
    target: Target = "host",
    *,
    checked: bool = False,
    threads: int = 1,
    vscale: int | None = 1,
    polls: bool = True,
) -> Module:
    """A new module, all in the llvm dialect. With a `vscale` of None, vectors stay scalable.

    An engine that can stop the code from outside has no need of `polls` for an interrupt.
    """
    require_module(module)
    job = Job(_runnable_part(module), target, checked, threads, vscale)
    record_signatures(job.module)
    parallel.admit(job)
    tensors.lower(job)
    runtime.check_calls(job.module)
    vectors.before_checks(job)
    if checked:
        job.run("insert-checks")
        if not polls:
            remove_polls(job.module)
    if job.has("affine"):
        job.run("lower-affine")
    vectors.after_checks(job)
    parallel.after_checks(job)
    if job.has("scf"):
        job.run("convert-scf-to-cf")
    job.run("convert-to-llvm")
    return job.module


def _runnable_part(module: Module) -> Module:
    """A copy without what nothing can call: loose operations, and modules within the module."""
    copy = module.clone()
    for op in copy.body.ops:
        if isinstance(op, Module) or "sym_name" not in op.attributes:
            op.detach()
    return copy
