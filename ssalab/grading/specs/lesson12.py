"""Assignment 12: scalable vectors in two dimensions. Programs are graded at several vscales."""

from typing import Any

from hypothesis import strategies

from ssalab.dialects.builtin import Module
from ssalab.grading import (
    Exercise,
    PassExercise,
    Prediction,
    arrays,
    custom,
    no_memory,
    no_ops,
    rule,
    scalars,
    uses,
    vectors,
)
from ssalab.ir.core import Value
from ssalab.ir.types import VectorType, f32, index

VSCALES = [{"vscale": vscale} for vscale in (1, 2, 3)]

lanes = Prediction(
    "4d53e44e83f0caea",
    form="a list of three numbers",
    mistakes=[
        ([16, 16, 8], "Those are the sizes at vscale 1."),
        ([48, 48, 24], "Each pair of brackets is multiplied by vscale, and the last type has two."),
    ],
    hints=[
        "Replace each `[n]` by n * 3, and leave the other sizes as they are.",
        "The number of lanes is the product of all the sizes.",
    ],
)

first_that_works = Prediction(
    "5bccbf7edb861f99",
    form='a list of four words, each "unroll", "flatten" or "memory"',
    mistakes=[
        (
            ["unroll", "unroll", "flatten", "memory"],
            "Unrolling must go on until only rows are left, so every size but the last counts.",
        ),
        (
            ["unroll", "flatten", "unroll", "memory"],
            "`[1]` is not one row. It is vscale rows.",
        ),
        (
            ["unroll", "unroll", "unroll", "memory"],
            "A scalable size anywhere but last, even `[1]`, leaves the number of rows unknown.",
        ),
    ],
    hints=[
        "Unrolling needs the number of rows, which is the product of all sizes but the last.",
        "Flattening needs a number of lanes that is a constant times vscale, or just a constant.",
    ],
)

column_sums = Exercise(
    inputs=[vectors(f32, [2], [4])],
    expect=lambda block: block.sum(axis=0),
    returns="vector<[4]xf32>",
    settings=VSCALES,
    rules=[no_ops("vector.multi_reduction", advice="That is the operation you are lowering.")],
    mistakes=[
        (lambda block: block[0] + block[1], "That adds two rows, and there are 2 * vscale."),
        (lambda block: block[-1], "That is the last row alone. Add each row to the sum so far."),
    ],
    count=10,
    hints=[
        "No fixed number of `vector.extract`s is right. Loop over the rows, up to `2 * vscale`.",
        "`vector.extract %tile[%i]` takes a position that is computed at run time.",
        "Carry a `vector<[4]xf32>` in `iter_args`, starting from `dense<0.0>`.",
    ],
)


def _vectors_in(module: Module) -> list[tuple[Value, VectorType]]:
    results = (result for op in module.walk() for result in op.results)
    return [(value, value.type) for value in results if isinstance(value.type, VectorType)]


def _not_a_row(module: Module) -> str | None:
    for value, type in _vectors_in(module):
        if type.scalable != (True,):
            line = value.location.line
            return f"Line {line} makes a {type}. Use only scalable vectors of rank 1."
    return None


def _scale_tile(m: Any, i: int, j: int, factor: float, vscale: int) -> None:
    m[i : i + 2 * vscale, j : j + 4 * vscale] *= factor


def _scale_two_rows(m: Any, i: int, j: int, factor: float, vscale: int) -> None:
    m[i : i + 2, j : j + 4 * vscale] *= factor


def _scale_to_the_bottom(m: Any, i: int, j: int, factor: float, vscale: int) -> None:
    m[i:, j : j + 4 * vscale] *= factor


def _corner(axis: int) -> Any:
    """Mostly near the start, so that a whole block fits, and now and then at the very edge."""
    return custom(index, lambda integer, m, *_: min(integer(0, 3), m.shape[axis]))


scale_tile = Exercise(
    inputs=[
        arrays(f32, "m", lambda m: 2 * m + 1),
        _corner(0),
        _corner(1),
        scalars(f32, values=[2.0, -0.5, 3.0]),
    ],
    expect=_scale_tile,
    returns="",
    settings=VSCALES,
    rules=[
        rule(_not_a_row),
        uses("vector.create_mask"),
        no_ops("memref.load", "affine.load", advice="Load a whole row at a time."),
        no_memory(),
    ],
    mistakes=[
        (_scale_two_rows, "That scales two rows, and the tile has 2 * vscale."),
        (_scale_to_the_bottom, "The tile ends after 2 * vscale rows, even if the matrix goes on."),
    ],
    count=20,
    hints=[
        "Loop over the rows of the tile. Each is one masked load, a product and a masked store.",
        "A row's mask has `columns - j` lanes on. `vector.create_mask` takes any number.",
        "For a row below the matrix, use `arith.select` to make that number 0. Or end the loop "
        "early, with `arith.minsi`.",
    ],
)


def _sums(shape: str, first: str, second: str) -> str:
    type = f"vector<{shape}xf32>"
    return f"""
func.func @f(%a: {type}, %b: {type}) -> {type} {{
  %first = arith.{first} %a, %b : {type}
  %second = arith.{second} %b, %first : {type}
  return %second : {type}
}}"""


def _still_2d(module: Module) -> str | None:
    for value, type in _vectors_in(module):
        is_arithmetic = value.op is not None and value.op.name in ("arith.subf", "arith.mulf")
        if value.op and is_arithmetic and type.rank == 2 and not type.scalable[0]:
            return f"An {value.op.name} on {type} is left, and that can be unrolled."
    return None


_OPERATIONS = strategies.sampled_from(["subf", "mulf"])
unroll_rows = PassExercise(
    programs=strategies.builds(
        _sums,
        strategies.sampled_from(["2x4", "3x[2]", "1x[4]", "5x2", "[2]x2", "[1]x[2]", "[4]", "3"]),
        _OPERATIONS,
        _OPERATIONS,
    ),
    examples=[
        _sums("3x[2]", "subf", "mulf"),
        _sums("[2]x2", "mulf", "subf"),
        _sums("[4]", "subf", "subf"),
        _sums("5x2", "mulf", "subf"),
    ],
    settings=VSCALES[:2],
    rules=[rule(_still_2d)],
    count=6,
    hints=[
        "Do nothing unless `type.rank == 2` and the leading dimension is fixed.",
        "For each row: extract it from both operands, apply `op.name`, and insert the result.",
        "Each `vector.insert` gives a new vector. Insert the next row into that one, and replace "
        "`op` with the last.",
    ],
)
