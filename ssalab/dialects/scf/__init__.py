"""The scf dialect: structured control flow, where regions take the place of jumps."""

from ssalab.dialects.scf.sequential import Condition, ExecuteRegion, For, If, While, Yield

__all__ = ["Condition", "ExecuteRegion", "For", "If", "While", "Yield"]
