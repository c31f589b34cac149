"""Assignment 10: vector reductions."""

import math

import numpy as np
from hypothesis import strategies

from ssalab.dialects.arith import constant_value
from ssalab.dialects.builtin import Module
from ssalab.grading import (
    Exercise,
    PassExercise,
    Prediction,
    arrays,
    at_most,
    cost,
    no_memory,
    no_ops,
    rule,
    scalars,
    uses,
)
from ssalab.ir.types import f32

lanes = Prediction(
    "d799e1e45e6e28a2",
    form="a list of four numbers",
    mistakes=[
        ([15, 18, 21, 24], "That is after three trips. What about the last two elements?"),
        (
            [10, 26, 42, 27],
            "A trip adds lane to lane. It never adds a vector's own lanes together.",
        ),
        (105, "That is what `vector.reduction` makes of the lanes, after the loop."),
    ],
    hints=[
        "Write the fourteen elements in rows of four. Each row is one trip.",
        "Each lane of the accumulator is the sum of one column.",
    ],
)

lucky_lengths = Prediction(
    "514fb62b1b93e460",
    form="a set of lengths, such as {1, 2}",
    mistakes=[
        (set(range(4, 10)), "What is in the idle lanes on the last trip, for five elements?"),
        ({4}, "That is one of them. Which other length fills every trip?"),
        (set(range(1, 10)), "The elements are all above zero. Is every lane?"),
    ],
    hints=[
        "An idle lane is loaded as 0.0, which is smaller than each of the elements.",
        "For which lengths does no trip have an idle lane?",
    ],
)

LOADS = ("vector.maskedload", "vector.transfer_read", "vector.load")


def _narrow_load(module: Module) -> str | None:
    for op in module.walk():
        if op.name in LOADS and math.prod(op.result.type.static_shape) < 4:
            return f"Line {op.location.line} loads a {op.result.type}. Take four elements or more."
    return None


IN_VECTORS = [
    no_ops("memref.load", "affine.load", advice="Load whole vectors, and mask the tail."),
    uses(*LOADS, in_loop=True),
    no_ops(
        *("vector.reduction", "vector.multi_reduction", "vector.extract"),
        in_loop=True,
        advice="Keep a vector in `iter_args`, and reduce it once, after the loop.",
    ),
    at_most(2, "scf.for", "affine.for", "scf.while"),
    no_memory(),
    rule(_narrow_load),
    cost("loads", lambda x, _: x.size, "One for each element is enough."),
]

squared_error = Exercise(
    inputs=[arrays(f32), scalars(f32)],
    expect=lambda x, target: ((x - target) ** 2).sum(),
    returns="f32",
    rules=IN_VECTORS,
    mistakes=[
        (
            lambda x, target: ((x - target) ** 2).sum() + -len(x) % 4 * target**2,
            "Each idle lane is loaded as 0.0, and then adds (0.0 - target) squared.",
        )
    ],
    hints=[
        "Follow an idle lane through the body. What does it add to the accumulator?",
        "It is the term, and not the loaded value, that must be the identity.",
        "Either `arith.select` on the mask just before the addition, or load something for which "
        "the term comes out as zero.",
    ],
)

count_above = Exercise(
    inputs=[arrays(f32), scalars(f32)],
    expect=lambda x, limit: np.count_nonzero(x > limit),
    returns="i32",
    rules=IN_VECTORS,
    mistakes=[
        (
            lambda x, limit: np.count_nonzero(x > limit) + -len(x) % 4 * (limit < 0),
            "Idle lanes hold 0.0, which is above a negative limit.",
        ),
        (lambda x, limit: np.count_nonzero(x >= limit), "The limit itself is not above the limit."),
        (lambda x, limit: -np.count_nonzero(x > limit), "`arith.extsi` makes true into -1."),
    ],
    hints=[
        "`arith.cmpf` of two vectors gives a `vector<4xi1>`, with an answer in each lane.",
        "`arith.extui` makes that a `vector<4xi32>` of ones and zeros, for a vector accumulator.",
        "A lane counts only if it is active as well. `arith.andi` works on masks.",
    ],
)


def _loading(bound: int | None, width: int, start: int) -> str:
    """One masked load from the end of an array. A bound of None is known only at run time."""
    vector, mask = f"vector<{width}xf32>", f"vector<{width}xi1>"
    active = width if bound is None else min(max(bound, 0), width)
    array = f"memref<{start + active}xf32>"
    made = (
        "arith.index_cast %k : i8 to index" if bound is None else f"arith.constant {bound} : index"
    )
    return f"""
func.func @f(%x: {array}, %idle: {vector}, %k: i8) -> {vector} {{
  %start = arith.constant {start} : index
  %bound = {made}
  %mask = vector.create_mask %bound : {mask}
  %v = vector.maskedload %x[%start], %mask, %idle : {array}, {mask}, {vector} into {vector}
  return %v : {vector}
}}"""


GIVEN_MASK = """
func.func @f(%x: memref<4xf32>, %mask: vector<4xi1>, %idle: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %v = vector.maskedload %x[%c0], %mask, %idle
      : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %v : vector<4xf32>
}"""


def _needless_mask(module: Module) -> str | None:
    for op in module.walk():
        made = op.operands[-2].op if op.name == "vector.maskedload" else None
        if made is not None and made.name == "vector.create_mask":
            bound, width = constant_value(made.operands[0]), op.result.type.static_shape[0]
            if bound is not None and not 0 < bound < width:
                active = "every" if bound > 0 else "no"
                return f"The load on line {op.location.line} has a mask with {active} lane active."
    return None


unmask = PassExercise(
    programs=strategies.builds(
        _loading,
        strategies.none() | strategies.integers(-2, 10),
        strategies.sampled_from([2, 4, 8]),
        strategies.integers(0, 3),
    ),
    examples=[
        *(_loading(bound, 4, 1) for bound in (4, 3, 5, 1, 0, -1, None)),
        _loading(2, 2, 0),
        _loading(7, 8, 0),
        GIVEN_MASK,
    ],
    rules=[rule(_needless_mask)],
    count=8,
    hints=[
        "`op.mask.op` is the operation that made the mask, or None if the mask is an argument.",
        "`ssalab.constant_value` of its operand is the number of active lanes, or None. That "
        "number may be negative, or more than there are lanes.",
        "With no lane active, the result is just `op.pass_thru`.",
    ],
)
