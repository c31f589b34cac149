"""Each constant is kept once, at the top of its function."""

from __future__ import annotations

from ssalab.dialects import arith
from ssalab.ir.attributes import Dense, Number
from ssalab.ir.core import Operation
from ssalab.passes.structure import children


def gather_constants(scope: Operation) -> bool:
    """Returns whether any two were merged, which can let other simplifications apply."""
    kept: dict[Number | Dense, Operation] = {}
    merged = False
    waiting = children(scope)[::-1]
    while waiting:
        op = waiting.pop()
        if op.is_isolated:
            merged |= gather_constants(op)
        elif not isinstance(op, arith.Constant):
            waiting += reversed(children(op))
        elif kept.setdefault(op.value, op) is not op:
            op.replace_with(kept[op.value].results)
            merged = True
    for op in reversed(kept.values()):
        if op is not scope.body.first:
            scope.body.insert(op, scope.body.first)
    return merged
