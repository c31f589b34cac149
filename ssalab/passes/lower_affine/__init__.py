"""lower-affine: affine operations become scf, memref and arith.

The program does the same work afterwards, but its subscripts are ordinary arithmetic, so passes
that need to know exactly which elements a loop touches must run before this one.
"""

from __future__ import annotations

from ssalab.dialects.builtin import Module
from ssalab.passes.lower_affine import parallel, sequential
from ssalab.passes.remarks import Remarks
from ssalab.passes.rewrite import apply_patterns


def run(module: Module, remarks: Remarks) -> None:
    apply_patterns(module, [*sequential.PATTERNS, *parallel.PATTERNS], remarks, erase_dead=False)
