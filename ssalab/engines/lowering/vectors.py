"""The steps that leave only the vectors that LLVM has for the target."""

from __future__ import annotations

from ssalab.engines.lowering.job import Job


def before_checks(job: Job) -> None:
    """Fix vscale if the job has one."""


def after_checks(job: Job) -> None:
    """Leave only operations that convert-to-llvm takes."""
