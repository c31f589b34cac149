"""canonicalize: many small simplifications, applied until none is left.

Each round applies the local patterns, and then the steps that look at a whole region. No step
changes a result by even one bit, and none works out an operation that would fault.
"""

from __future__ import annotations

from ssalab.dialects.builtin import Module
from ssalab.passes.canonicalize import (
    arithmetic,
    branches,
    control,
    indexing,
    memory,
    parallel,
    tensors,
    vectors,
)
from ssalab.passes.canonicalize.constants import gather_constants
from ssalab.passes.canonicalize.liveness import erase_dead_code, forward_joins
from ssalab.passes.remarks import Remarks
from ssalab.passes.rewrite import apply_patterns

TOPICS = (arithmetic, control, indexing, memory, tensors, parallel, vectors)
PATTERNS = [pattern for topic in TOPICS for pattern in topic.PATTERNS]
STEPS = (
    branches.simplify,
    gather_constants,
    forward_joins,
    memory.erase_unread_memory,
    erase_dead_code,
)
MOST_ROUNDS = 10  # Two or three are the rule. A bound keeps the time linear.


def run(module: Module, remarks: Remarks) -> None:
    for _ in range(MOST_ROUNDS):
        apply_patterns(module, PATTERNS, remarks)
        changes = [step(module) for step in STEPS]
        if not any(changes):
            break
