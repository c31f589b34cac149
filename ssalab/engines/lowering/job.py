"""One module on its way to native code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ssalab.dialects.builtin import Module
from ssalab.passes.pipeline import Pipeline, passes_of
from ssalab.passes.remarks import Remarks

Target = Literal["host", "sve", "nvptx"]


@dataclass
class Job:
    module: Module  # a copy, to change in place
    target: Target
    checked: bool
    threads: int
    vscale: int | None  # None leaves it for the processor to say

    def has(self, *names: str) -> bool:
        """Whether the module holds any of these operations, or any from these dialects."""
        present = {op.name for op in self.module.walk()}
        return any(name in names or name.partition(".")[0] in names for name in present)

    def run(self, pipeline: Pipeline) -> None:
        """Run passes, without the time that verifying after each would take."""
        for item in passes_of(pipeline):
            item.run(self.module, Remarks())
