"""Each constant is kept once, at the top of its function."""

from __future__ import annotations

from ssalab.dialects import arith
from ssalab.ir.attributes import Dense, Number
from ssalab.ir.core import Operation


def gather_constants(scope: Operation) -> bool:
    """Returns whether any two were merged, which can let other simplifications apply."""
    kept: dict[Number | Dense, Operation] = {}
    merged = False
    waiting = _children(scope)
    while waiting:
        op = waiting.pop()
        if op.is_isolated:
            merged |= gather_constants(op)
        elif not isinstance(op, arith.Constant):
            waiting += _children(op)
        elif kept.setdefault(op.value, op) is not op:
            op.replace_with(kept[op.value].results)
            merged = True
    for op in reversed(kept.values()):
        if op is not scope.body.first:
            scope.body.insert(op, scope.body.first)
    return merged


def _children(op: Operation) -> list[Operation]:
    """The operations directly inside `op`, last first."""
    return [inner for region in op.regions for b in region.blocks for inner in b.ops][::-1]
