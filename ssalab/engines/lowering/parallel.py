"""The steps for parallel loops and gpu.launch."""

from __future__ import annotations

from ssalab.engines.lowering.job import Job


def admit(job: Job) -> None:
    """Refuse what the target cannot run."""


def after_checks(job: Job) -> None:
    """Share parallel loops among the job's threads."""
