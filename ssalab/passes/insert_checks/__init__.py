"""insert-checks: each possible fault gets a test that can be seen, in front of the operation.

                                  %size = memref.dim %xs, %c0
    %x = memref.load %xs[%i]  =>  %in_bounds = arith.cmpi ult, %i, %size
                                  cf.assert %in_bounds, "sum.mlir:4:10: the index is out of ..."
                                  %x = memref.load %xs[%i]

A negative index is a huge one when read as unsigned, so one comparison tests both ends.
"""

from __future__ import annotations

from collections.abc import Sequence

from ssalab.dialects import cf
from ssalab.dialects.builtin import Module
from ssalab.ir.attributes import UNIT
from ssalab.ir.core import Block, Operation
from ssalab.passes.insert_checks import marks, parallel, scalars, tensors, vectors
from ssalab.passes.insert_checks.checker import CHECKS, Checker
from ssalab.passes.insert_checks.lifetimes import Lifetimes
from ssalab.passes.insert_checks.progress import Progress
from ssalab.passes.remarks import Remarks

__all__ = ["forget_questions", "parallel", "run", "scalars", "tensors", "vectors"]

# These hold just one operation, so there is no room for a test inside them.
SEALED = ("vector.mask",)


def run(module: Module, remarks: Remarks) -> None:
    if marks.CHECKED in module.attributes:
        forget_questions(module, marks.ASKED_AFRESH)
    module.attributes[marks.CHECKED] = UNIT
    functions = [function for function in module.functions if not marks.question_of(function)]
    checker = Checker(module)
    lifetimes, progress = Lifetimes(functions), Progress(functions)

    def check_block(block: Block) -> None:
        with checker.scope():
            for op in block.ops:
                checker.move_to(op)
                lifetimes.check(op, checker)
                if op.name in CHECKS:
                    CHECKS[op.name](op, checker)
                checker.remember(op)
                for region in () if op.name in SEALED else op.regions:
                    for inner in region.blocks:
                        check_block(inner)

    for function in functions:
        for block in function.regions[0].blocks:
            check_block(block)
        progress.check(function, checker)


def forget_questions(module: Module, questions: Sequence[str]) -> None:
    """Take out the calls that ask these, with the tests of their answers."""
    asking = {
        function.sym_name
        for function in module.functions
        if marks.question_of(function) in questions
    }
    for call in module.walk():
        if call.name == "func.call" and call.attributes["callee"] in asking:
            users: list[Operation] = [user for result in call.results for user in result.users]
            if all(isinstance(user, cf.Assert) for user in users):
                for op in (*users, call):
                    op.erase()
