"""The steps that take away tensors, shapes and linalg."""

from __future__ import annotations

from ssalab.engines.lowering.job import Job
from ssalab.passes.one_shot_bufferize.convert import has_tensors


def lower(job: Job) -> None:
    """Leave only memrefs and loops."""
    if has_tensors(job.module):
        job.run("one-shot-bufferize,free-buffers")
    if job.has("linalg"):
        job.run("convert-linalg-to-loops")
