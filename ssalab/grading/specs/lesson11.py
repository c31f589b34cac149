"""Assignment 11: scalable vectors. Every program is graded at several vscales."""

from typing import Any

from hypothesis import strategies

from ssalab.dialects.builtin import Module
from ssalab.grading import (
    Exercise,
    PassExercise,
    Prediction,
    arrays,
    cost,
    no_memory,
    no_ops,
    rule,
    scalars,
    uses,
)
from ssalab.ir.types import VectorType, f32

VSCALES = [{"vscale": vscale} for vscale in (1, 2, 3, 4, 16)]

lanes = Prediction(
    "3faa5b9050571ab6",
    form="a list of three numbers",
    mistakes=[
        ([4, 2, 8], "Those are the least numbers of lanes, at 128 bits."),
        ([16, 16, 16], "vscale is the same for every type, but the number in brackets is not."),
    ],
    hints=[
        "vscale is the length of a register, divided by 128 bits.",
        "`[n]` stands for n * vscale lanes.",
    ],
)

last_trip = Prediction(
    "38988e71275aa518",
    form="a list of four pairs, such as [(1, 2), (3, 4), (5, 6), (7, 8)]",
    mistakes=[
        ([(9, 1), (4, 5), (2, 5), (0, 37)], "The trip that is only partly active counts too."),
        ([(10, 3), (5, 3), (3, 11), (1, 27)], "Those are the idle lanes. Count the active ones."),
    ],
    hints=[
        "A trip covers 4 * vscale elements: 4, 8, 16 and 64.",
        "The last trip's active lanes are the elements that the full trips left over.",
    ],
)


def _fixed_vector(module: Module) -> str | None:
    for op in module.walk():
        for result in op.results:
            if isinstance(result.type, VectorType) and not any(result.type.scalable):
                return (
                    f"{result} on line {op.location.line} is a {result.type}, which stays that "
                    "short on a longer register. Make it scalable."
                )
    return None


SCALABLE = [
    rule(_fixed_vector),
    no_ops("memref.load", "affine.load", advice="Load whole vectors, and mask the tail."),
    uses("vector.maskedload", "vector.transfer_read", "vector.load", in_loop=True),
    no_memory(),
]
FEWER_TRIPS = "A longer register should mean fewer trips."


def _scale(x: Any, factor: Any) -> None:
    x *= factor


def _scale_in_steps_of_four(x: Any, factor: Any, vscale: int) -> None:
    for start in range(0, len(x), 4):
        x[start : start + 4 * vscale] *= factor


scale = Exercise(
    inputs=[arrays(f32), scalars(f32, values=[2.0, -0.5, 3.0, 0.25])],
    expect=_scale,
    returns="",
    settings=VSCALES,
    rules=[
        *SCALABLE,
        cost("operations", lambda x, _, vscale: 50 + 4 * x.size // vscale, FEWER_TRIPS),
    ],
    mistakes=[(_scale_in_steps_of_four, "The trips overlap, so some elements are scaled again.")],
    hints=[
        "How many elements does one trip handle at vscale 2? How far does `%i` then move?",
        "`%vscale = vector.vscale` is an `index`. Multiply it by 4.",
    ],
)

dot = Exercise(
    inputs=[arrays(f32, "n"), arrays(f32, "n"), scalars(f32)],
    expect=lambda x, y, start: start + x @ y,
    returns="f32",
    settings=VSCALES,
    rules=[
        *SCALABLE,
        no_ops("vector.reduction", in_loop=True, advice="Reduce once, after the loop."),
        cost("operations", lambda x, y, _, vscale: 50 + 4 * x.size // vscale, FEWER_TRIPS),
    ],
    mistakes=[
        (lambda x, y, start: x @ y, "`%start` is missing from the total."),
        (
            lambda x, y, start, vscale: 4 * vscale * start + x @ y,
            "`%start` is in every lane, so it is added once for each.",
        ),
    ],
    hints=[
        "Step by `4 * vscale`, and make each trip's mask from `%n - %i`.",
        "Start each lane of the accumulator from zero. An idle lane then adds 0.0 * 0.0.",
        "`vector.reduction <add>, %lanes, %start` adds `%start` exactly once.",
    ],
)


def _masked_loop(width: int, element: str, op: str, passes: int) -> str:
    """A loop over vectors, inside a plain loop that repeats it and must keep its step."""
    vector, mask = f"vector<{width}x{element}>", f"vector<{width}xi1>"
    array, op = f"memref<?x{element}>", f"arith.{op}i"
    return f"""
func.func @f(%x: {array}, %a: {element}) -> {element} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %passes = arith.constant {passes} : index
  %width = arith.constant {width} : index
  %zero = arith.constant 0 : {element}
  %n = memref.dim %x, %c0 : {array}
  %zeros = vector.broadcast %zero : {element} to {vector}
  %as = vector.broadcast %a : {element} to {vector}
  %total = scf.for %pass = %c0 to %passes step %c1 iter_args(%so_far = %zero) -> ({element}) {{
    %sums = scf.for %i = %c0 to %n step %width iter_args(%acc = %zeros) -> ({vector}) {{
      %left = arith.subi %n, %i : index
      %mask = vector.create_mask %left : {mask}
      %v = vector.maskedload %x[%i], %mask, %zeros : {array}, {mask}, {vector} into {vector}
      %new = {op} %v, %as : {vector}
      vector.maskedstore %x[%i], %mask, %new : {array}, {mask}, {vector}
      %next = arith.addi %acc, %v : {vector}
      scf.yield %next : {vector}
    }}
    %more = vector.reduction <add>, %sums, %so_far : {vector} into {element}
    scf.yield %more : {element}
  }}
  return %total : {element}
}}"""


make_scalable = PassExercise(
    programs=strategies.builds(
        _masked_loop,
        strategies.sampled_from([2, 4, 8]),
        strategies.sampled_from(["i32", "i64"]),
        strategies.sampled_from(["add", "sub", "xor"]),
        strategies.integers(1, 3),
    ),
    examples=[_masked_loop(2, "i32", "add", 2)],
    settings=[{"vscale": vscale} for vscale in (1, 2, 3)],
    rules=[rule(_fixed_vector)],
    count=6,
    hints=[
        "A vector is a result of an operation, or an argument of a loop's body. Both need the new "
        "type.",
        "Only a loop whose own body holds a `vector.create_mask` steps over lanes. The loop "
        "around it counts passes.",
        "After `rewriter.move_to(loop)`, make the new step with `rewriter.muli` and "
        '`rewriter.op("vector.vscale").result`. The step is operand 2.',
    ],
)
