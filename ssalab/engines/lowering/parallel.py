"""The steps for parallel loops and gpu.launch."""

from __future__ import annotations

from ssalab.engines.lowering import kernels
from ssalab.engines.lowering.job import Job
from ssalab.engines.lowering.threads import share_loops
from ssalab.ir.diagnostics import UnsupportedError


def admit(job: Job) -> None:
    """Refuse what the target cannot run."""
    if job.target == "nvptx":
        job.run("lower-all-reduce")
    elif op := next((op for op in job.module.walk() if op.name.startswith("gpu.")), None):
        engine = "the JIT" if job.target == "host" else "the SVE emulator"
        raise UnsupportedError(
            f"{engine} cannot run {op.name}: it makes code for a CPU",
            op.location,
            help="the interpreter simulates a GPU: use ssalab.interpret, or --engine interpreter.\n"
            "To see the code for a real one, use ssalab emit --to ptx",
        )


def after_checks(job: Job) -> None:
    """Keep just the kernels for a GPU, or share parallel loops among the job's threads."""
    if job.target == "nvptx":
        kernels.extract(job.module)
    elif job.threads > 1 and job.has("scf.parallel"):
        share_loops(job.module, job.threads)
