"""The scf dialect: structured control flow, where regions take the place of jumps."""

from ssalab.dialects.scf.parallel import Parallel, Reduce, ReduceReturn
from ssalab.dialects.scf.sequential import Condition, ExecuteRegion, For, If, While, Yield

__all__ = [
    "Condition",
    "ExecuteRegion",
    "For",
    "If",
    "Parallel",
    "Reduce",
    "ReduceReturn",
    "While",
    "Yield",
]
