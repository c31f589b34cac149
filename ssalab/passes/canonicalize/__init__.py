"""canonicalize: many small simplifications, applied until none is left."""

from __future__ import annotations

from ssalab.dialects.builtin import Module
from ssalab.passes.canonicalize import parallel, tensors, vectors
from ssalab.passes.remarks import Remarks
from ssalab.passes.rewrite import apply_patterns


def run(module: Module, remarks: Remarks) -> None:
    apply_patterns(module, [*tensors.PATTERNS, *parallel.PATTERNS, *vectors.PATTERNS], remarks)
