"""What a pass tells the user, above all when it leaves something alone."""

from __future__ import annotations

from ssalab.ir.core import Operation
from ssalab.ir.diagnostics import Diagnostic


class Remarks:
    def __init__(self, pass_name: str = "") -> None:
        self.pass_name = pass_name
        self.found: dict[str, Diagnostic] = {}  # by their text, so that none is said twice

    def add(self, op: Operation, message: str, help: str = "") -> None:
        prefix = f"{self.pass_name}: " if self.pass_name else ""
        remark = Diagnostic(prefix + message, op.location, help=help, severity="remark")
        self.found[f"{op.location}{message}"] = remark
