"""Lays out the blocks of a region from top to bottom.

Each operation is moved once, to the end of the block being filled. Cutting a block in two at every
loop would move the operations after it again and again.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ssalab.dialects import cf
from ssalab.dialects.emitter import Emitter
from ssalab.ir.core import Block, Operation, Region, Value

Edge = tuple[Block, Sequence[Value]]  # where a branch goes, and what it passes
Lowering = Callable[[Any, "Flow"], Sequence[Value]]  # gives what replaces the operation's results


class Flow(Emitter):
    def __init__(self, region: Region, lowerings: Mapping[str, Lowering]) -> None:
        super().__init__()
        self.region, self.lowerings = region, lowerings

    def new_block(self, label: str, like: Sequence[Value] = ()) -> Block:
        """A block whose arguments have the types and names of `like`. It is not placed yet."""
        block = Block(label=label, location=self.here())
        for value in like:
            block.add_argument(value.type, value.name)
        return block

    def start(self, block: Block) -> None:
        """Place `block` after all the others, and fill it from now on."""
        self.block = self.region.append(block)

    def jump(self, target: Block, values: Sequence[Value] = ()) -> None:
        self.make(cf.Br, values, successors=[target])

    def branch(self, condition: Value, if_true: Edge, if_false: Edge) -> None:
        targets, values = zip(if_true, if_false, strict=True)
        self.make(cf.CondBr, condition, *values, successors=targets)

    def absorb(self, block: Block, arguments: Sequence[Value] = ()) -> Operation:
        """Move the operations of `block` here, lowered, with `arguments` in place of its own.

        The terminator stays behind, and is returned.
        """
        for old, new in zip(block.arguments, arguments, strict=False):
            old.replace_uses_with(new)
        *ops, terminator = block.ops
        outer_location = self.location
        for op in ops:
            if op.name in self.lowerings:
                self.location = op.location
                op.replace_with(self.lowerings[op.name](op, self))
            else:
                self.insert(op)
        self.location = outer_location
        return terminator
