"""convert-scf-to-cf: regions become blocks and branches, and iter_args become block arguments."""

from __future__ import annotations

from ssalab.dialects.base import Op
from ssalab.dialects.builtin import Module
from ssalab.ir.core import Operation, Region
from ssalab.passes.convert_scf_to_cf import parallel
from ssalab.passes.convert_scf_to_cf.flow import Flow
from ssalab.passes.convert_scf_to_cf.sequential import LOWERINGS
from ssalab.passes.remarks import Remarks
from ssalab.passes.rewrite import apply_patterns

# The pass that takes away an operation whose region cannot hold branches, by its dialect.
COMES_FIRST = {
    "affine": "lower-affine",
    "linalg": "one-shot-bufferize and convert-linalg-to-loops",
    "tensor": "lower-tensor-generate",
    "shape": "convert-shape-to-std",
}


def run(module: Module, remarks: Remarks) -> None:
    apply_patterns(module, parallel.PATTERNS, remarks, erase_dead=False)
    _lower_inside(module, remarks)


def _lower_inside(parent: Operation, remarks: Remarks) -> None:
    takes_branches = isinstance(parent, Op) and not parent.single_block
    for region in parent.regions:
        if takes_branches:
            _lay_out(region)
        for op in (op for block in region.blocks for op in block.ops if op.regions):
            if op.name in LOWERINGS and parent.name not in LOWERINGS:
                first = COMES_FIRST.get(parent.name.partition(".")[0])
                message = f"this {op.name} stays, as {parent.name} can hold only one block"
                remarks.add(op, message, f"run {first} first" if first else "")
            _lower_inside(op, remarks)


def _lay_out(region: Region) -> None:
    flow, blocks = Flow(region, LOWERINGS), region.blocks
    region.set_blocks([])
    for block in blocks:
        flow.start(block)
        flow.insert(flow.absorb(block))
