"""Assignment 02: loops carry values."""

import numpy as np

from ssalab.dialects.lazy import Array
from ssalab.grading import Exercise, Prediction, arrays, cost, no_memory, no_stores, same_as, uses
from ssalab.ir.types import f32, i32

_ONLY_VALUES = [no_memory("Carry the value through the loop."), no_stores()]

_pair = same_as("""
func.func @pair(%n: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r:2 = scf.for %i = %c1 to %n step %c2 iter_args(%a = %c1, %b = %c2) -> (index, index) {
    %sum = arith.addi %a, %i : index
    scf.yield %b, %sum : index, index
  }
  return %r#0, %r#1 : index, index
}
""")

pairs = Prediction(
    lambda: [_pair(1), _pair(7)],
    form="a list of two pairs",
    hints=[
        "Make a table with a row for each trip, and the columns `%i`, `%a`, `%b` and `%sum`.",
        "The upper bound is never reached. A loop that makes no trip returns its inits.",
        "What one trip yields first is the next trip's `%a`, and what it yields second is `%b`.",
    ],
)

dot = Exercise(
    inputs=[arrays(f32, "n"), arrays(f32, "n")],
    expect=lambda x, y: x @ y,
    returns="f32",
    rules=_ONLY_VALUES,
    mistakes=[
        (lambda x, y: x[-1:] @ y[-1:], "That is the last product alone. What does a trip add to?"),
        (lambda x, y: x[1:] @ y[1:], "The first product is missing."),
    ],
    hints=[
        "Try it by hand on arrays of one element, and then of two.",
        "`%zero` is zero on every trip. Which value holds what the last trip yielded?",
    ],
)

extremes = Exercise(
    inputs=[arrays(f32, special=[np.inf, -np.inf])],
    expect=lambda x: (x.min(initial=np.inf), x.max(initial=-np.inf)),
    returns="f32, f32",
    rules=[*_ONLY_VALUES, cost("loads", len, "One loop can carry both values.")],
    mistakes=[
        (lambda x: (x.min(initial=0), x.max(initial=0)), "Which values does your loop start from?"),
        (lambda x: (x.max(initial=-np.inf), x.min(initial=np.inf)), "The smallest comes first."),
    ],
    hints=[
        "Two results are written `%r:2 = scf.for ... iter_args(%a = %p, %b = %q) -> (f32, f32)`.",
        "Start the minimum from a value that any element beats, and the maximum likewise.",
        "Yield both values, in the order of `iter_args`. The results are `%r#0` and `%r#1`.",
    ],
)

good_rows = Exercise(
    inputs=[arrays(i32, "rows", "columns", low=-3, high=3)],
    expect=lambda m: np.sum(m.sum(axis=1) > 0),
    returns="index",
    rules=[*_ONLY_VALUES, cost("loads", lambda m: m.size)],
    mistakes=[
        (lambda m: np.sum(m.sum(axis=1) >= 0), "A sum of zero is not above zero."),
        (lambda m: np.sum(m.sum(axis=1) != 0), "`ugt` reads a negative number as a huge one."),
        (lambda m: np.sum(m.sum(axis=1).cumsum() > 0), "Each row's sum starts afresh."),
    ],
    hints=[
        "The outer loop carries the count. The inner loop carries one row's sum.",
        "`arith.cmpi sgt, %sum, %zero : i32` is true if the sum is above zero.",
        "Choose the next count with an `scf.if` that has a result, or with `arith.select`.",
    ],
)


def _first_negative(x: Array) -> int:
    return int(np.argmax(np.append(x, -1) < 0))


first_negative = Exercise(
    inputs=[arrays(i32, values=[0, -1, 1, 2, 3, 5, 8, 13, 21, -34])],
    expect=_first_negative,
    returns="index",
    rules=[
        *_ONLY_VALUES,
        uses("scf.while"),
        cost("loads", lambda x: min(_first_negative(x) + 1, len(x)), "Stop when you find it."),
        cost("operations", lambda x: 40 * (_first_negative(x) + 2), "The loop goes on too long."),
    ],
    mistakes=[(lambda x: _first_negative(x - 1), "Zero is not negative.")],
    hints=[
        "Carry the position. The first region decides whether to go on, and the second adds one.",
        "Go on if the position is inside the array, and the element there is not negative.",
        "`arith.andi` needs both answers, so the load would run even past the end. Put it inside "
        "an `scf.if` that yields an `i1`.",
    ],
)
