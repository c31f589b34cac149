"""The steps that take away tensors, shapes and linalg."""

from __future__ import annotations

from ssalab.dialects.linalg import LinalgOp
from ssalab.engines.lowering.job import Job
from ssalab.passes.insert_checks.tensors import doubtful_pairs
from ssalab.passes.one_shot_bufferize.convert import has_tensors


def lower(job: Job) -> None:
    """Leave only memrefs and loops."""
    if has_tensors(job.module):
        job.run("one-shot-bufferize,free-buffers")
    if job.has("linalg"):
        # A loop takes its length from one operand, and then nothing says that others must agree.
        if job.checked and any(map(doubtful_pairs, job.module.find(LinalgOp))):
            job.run("insert-checks")
        job.run("convert-linalg-to-loops")
