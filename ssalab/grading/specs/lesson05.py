"""Assignment 05: order matters."""

from typing import Any

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.dialects.lazy import Array
from ssalab.grading import Exercise, PassExercise, Prediction, arrays, no_memory, rule, sizes
from ssalab.ir.types import f16

# Large and small together, so that another order or another type gives another sum.
UNEVEN = [2048.0, 1.0, -1.0, 1.0, 0.5, 3.0, -2048.0, 1024.0, 0.25]


def _in_sequence(numbers: Any, dtype: Any = np.float16) -> Any:
    """np.sum is pairwise, but np.cumsum adds from left to right."""
    return np.cumsum([0, *numbers], dtype=dtype)[-1]


def _two_orders() -> list[Any]:
    numbers = [1, 1, 4096, 1, 1, -4096]
    return [_in_sequence(numbers), _in_sequence(numbers[::-1])]


two_orders = Prediction(
    _two_orders,
    form="a list of two numbers",
    mistakes=[([4, 4], "That is the exact sum. Which of the additions have to round?")],
    hints=[
        "Write down the total after each addition, and round it before you go on.",
        "From 2,048 to 4,096, neighbouring `f16` values are 2 apart. Above 4,096 they are 4 apart.",
        "A tie goes to the neighbour that is an even number of gaps from zero.",
    ],
)

long_rows = Prediction(
    lambda: _in_sequence([_in_sequence([1] * 3000)] * 3),
    form="one number",
    mistakes=[
        (9000, "That is the exact sum. What is the sum of one row?"),
        (2048, "Each row starts from zero, and the outer loop adds more than 1 at a time."),
    ],
    hints=[
        "Each row is a flat sum of its own. Where does a flat sum of ones stall?",
        "The outer loop then adds three equal numbers. Does any of those additions round?",
    ],
)

widened = Exercise(
    inputs=[arrays(f16, values=[300.0, 1.0, -3.0, 47.0, 0.5, -129.0])],
    expect=lambda x: x.astype(np.float64) @ x.astype(np.float64),
    returns="f32",
    rules=[no_memory()],
    hints=[
        "The accumulator is wide already. Which operation still rounds to an `f16`?",
        "The largest `f16` is 65,504. What is the square of 300?",
        "`arith.extf` cannot bring back what was lost before it. Move it earlier.",
    ],
)


def _by_turns(x: Array) -> Any:
    return _in_sequence(x[0::2]) + _in_sequence(x[1::2])


two_lanes = Exercise(
    inputs=[arrays(f16, sizes("n", 0, 36, multiple_of=2), values=UNEVEN)],
    expect=_by_turns,
    returns="f16",
    rules=[no_memory()],
    mistakes=[
        (_in_sequence, "That is the flat order. Keep two totals apart until the loop is over."),
        (lambda x: _in_sequence(x[0::2] + x[1::2]), "That adds each pair first."),
    ],
    hints=[
        "Carry two values in `iter_args`, and take two elements on each trip.",
        "`affine.for %i = 0 to %n step 2` counts in twos, and `%x[%i + 1]` is a valid subscript.",
        "One more `arith.addf`, after the loop, joins the two totals.",
    ],
)


def _chain(type: str, constants: tuple[str, str], flags: tuple[str, str] = ("", "")) -> str:
    add = "arith.addf" if type.startswith("f") else "arith.addi"
    first, second = (flag and f" fastmath<{flag}>" for flag in flags)
    return f"""func.func @f(%x: {type}) -> {type} {{
  %a = arith.constant {constants[0]} : {type}
  %b = arith.constant {constants[1]} : {type}
  %inner = {add} %x, %a{first} : {type}
  %outer = {add} %inner, %b{second} : {type}
  return %outer : {type}
}}"""


def _regrouped_where_allowed(after: Module, before: Module) -> str | None:
    def additions(module: Module) -> list[Any]:
        return [op for op in module.walk() if op.name in ("arith.addi", "arith.addf")]

    inner, outer = additions(before)
    is_allowed = all(op.name == "arith.addi" or "reassoc" in op.fastmath for op in (inner, outer))
    has_constants = all(op.operands[1].op is not None for op in (inner, outer))
    if is_allowed and has_constants and len(additions(after)) > 1:
        return "These two additions may be regrouped, and one would do."
    return None


_ABSORBING = ("2048.0", "-2048.0")
regroup = PassExercise(
    examples=[
        _chain("i32", ("3", "4")),
        _chain("i8", ("-100", "-100")),
        _chain("i64", ("-7", "2")),
        _chain("f32", ("0.5", "2.0"), ("reassoc", "reassoc")),
        _chain("f64", ("8.0", "-0.25"), ("fast", "reassoc, nnan")),
        _chain("f16", _ABSORBING),
        _chain("f16", _ABSORBING, ("reassoc", "")),
        _chain("f16", _ABSORBING, ("", "reassoc")),
        _chain("f16", _ABSORBING, ("nsz", "nsz")),
        _chain("i32", ("3", "4")).replace("%x, %a", "%x, %x"),
        _chain("i32", ("3", "4")).replace("%inner, %b", "%inner, %x"),
        _chain("i32", ("3", "4"))
        .replace(
            "%outer = arith.addi %inner,",
            "%m = arith.muli %inner, %a : i32\n%outer = arith.addi %m,",
        )
        .replace("%x, %a", "%x, %x"),
    ],
    rules=[rule(_regrouped_where_allowed)],
    hints=[
        "`inner = op.operands[0].op` is the operation that made the left operand, or `None`.",
        "`ssalab.constant_value(v)` is `None` unless `v` is a constant. Zero is a constant too.",
        'For floats, ask whether `"reassoc" in op.fastmath`, of both operations.',
        "`rewriter.addi(x, 7)` and `rewriter.addf(x, 2.5)` make the constant for you.",
    ],
)
