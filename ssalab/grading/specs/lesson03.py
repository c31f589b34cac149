"""Assignment 03: memref or scalar."""

import re
from collections.abc import Sequence

import numpy as np
from hypothesis import strategies as st

from ssalab.dialects.builtin import Module, parse
from ssalab.dialects.lazy import Array
from ssalab.engines.interpreter import interpret
from ssalab.grading import (
    Exercise,
    FunctionExercise,
    PassExercise,
    Prediction,
    arrays,
    cost,
    may_alias,
    no_memory,
    no_stores,
    rule,
    same_as,
    scalars,
)
from ssalab.ir.types import f32, i1, i32, index
from ssalab.passes.pipeline import transform

_ADD_INTO = """
func.func @add_into(%x: memref<?xi32>, %cell: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %old = affine.load %cell[0] : memref<1xi32>
    %item = affine.load %x[%i] : memref<?xi32>
    %new = arith.addi %old, %item : i32
    affine.store %new, %cell[0] : memref<1xi32>
  }
  return
}
"""


def _traffic() -> list[int]:
    before = parse(_ADD_INTO.replace("memref<1xi32>)", "memref<1xi32> {llvm.noalias})"))
    arguments = np.zeros(500, np.int32), np.zeros(1, np.int32)
    modules = before, transform(before, "promote-accumulators")
    runs = [interpret(module).add_into.counts(*arguments) for module in modules]
    return [number for counts in runs for number in (counts.loads, counts.stores)]


traffic = Prediction(
    _traffic,
    form="a list of four numbers",
    hints=[
        "Count the loads and stores of one trip first.",
        "After promotion the total starts as what `%cell` held, and has to end up there again.",
    ],
)


def _overlap() -> Array:
    x = np.array([1, 2, 4, 8], np.int32)
    same_as(_ADD_INTO)(x, x[2:3])
    return x


overlap = Prediction(
    _overlap,
    form="a list of four numbers",
    mistakes=[
        ([1, 2, 19, 8], "That is what the promoted loop would leave. What does trip 2 load?")
    ],
    hints=[
        "Write `x` down again after each trip.",
        "By the time that the loop loads `%x[2]`, it has stored to that place twice.",
    ],
)


def _fully_promoted(x: Array, cell: Array) -> None:
    cell += x.sum()


fewer_loads = Exercise(
    inputs=[arrays(i32), may_alias(arrays(i32, 1), 0)],
    expect=same_as(_ADD_INTO),
    returns="",
    rules=[no_memory(), cost("loads", lambda x, cell: len(x) + 1, "The loop knows the total.")],
    mistakes=[(_fully_promoted, "A later trip's load of `%x` has to see the total so far.")],
    hints=[
        "Who can read `%cell` while the loop runs, and who can write it?",
        "Only this loop's own store changes `%cell`, so the loop always knows what is in it.",
        "Carry the total in `iter_args`, and store it on every trip all the same.",
    ],
)


def _in_sequence(numbers: Array) -> Array:
    return np.cumsum(numbers, axis=-1)[..., -1]


squares = Exercise(
    inputs=[arrays(f32, 3, 20, values=[0.0, 1.0, -2.0, 3.0, 4096.0])],  # The total has to round.
    expect=lambda m: _in_sequence((m * m).ravel()),
    returns="f32",
    rules=[no_stores(), no_memory(), cost("loads", 60)],
    mistakes=[
        (
            lambda m: _in_sequence(m[-1] ** 2),
            "That is the last row alone. Where does a row start from?",
        ),
        (
            lambda m: _in_sequence(_in_sequence(m * m)),
            "Summing each row from zero rounds differently. Pass the total into the inner loop.",
        ),
    ],
    hints=[
        "Both loops carry the total: `%r = affine.for ... iter_args(%t = %init) -> (f32)`.",
        "The inner loop starts from the outer loop's argument, and the outer yields its result.",
        "The body of an `affine.for` ends with `affine.yield`.",
    ],
    count=15,
)

# A statement is a line, or a pair: the line that opens a region, and the statements in it.
_Statement = str | tuple[str, Sequence["_Statement"]]
_WHILE = "scf.while : () -> () {\nscf.condition(%c)\n} do {"
_LOOPS = ["scf.for %_ = %i to %j step %one {", "affine.for %_ = 0 to 2 {", _WHILE]


def _function(statements: Sequence[_Statement]) -> str:
    """Each `%_` becomes a new name. `%last` is the latest i32 that is in scope."""
    serials = iter(range(1000))

    def lines(body: Sequence[_Statement], last: str) -> list[str]:
        written = []
        for statement in body:
            line, inner = (statement, None) if isinstance(statement, str) else statement
            name = f"%v{next(serials)}"
            written.append(line.replace("%_", name).replace("%last", last))
            if inner is not None:
                written += [*lines(inner, last), "scf.yield\n}" if line == _WHILE else "}"]
            elif line.startswith("%_"):
                last = name
        return written

    body = "\n".join(lines(statements, "%x"))
    return (
        "func.func @f(%a: memref<2xi32>, %b: memref<2xi32>, %i: index, %j: index, %x: i32, %c: i1)"
        f" {{\n{'%one = arith.constant 1 : index' * ('%one' in body)}\n{body}\nreturn\n}}"
    )


def _stores_in_loops(module: Module) -> int:
    """Read from the printed text, where indentation shows what is inside what."""
    loop = r"(?ms)^( *)(?:scf.for|scf.while|affine.for).*?^\1}$"
    return sum(match[0].count(".store") for match in re.finditer(loop, str(module)))


_ACCESSES = [
    "memref.store %x, %a[%i] : memref<2xi32>",
    "affine.store %x, %a[0] : memref<2xi32>",
    "%_ = memref.load %a[%i] : memref<2xi32>",
]
_OPENERS = [*_LOOPS, "scf.if %c {"]
_nests: st.SearchStrategy[_Statement] = st.recursive(
    st.sampled_from(_ACCESSES),
    lambda inner: st.tuples(st.sampled_from(_OPENERS), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=5,
)
_every_pair = [(outer, [(inner, _ACCESSES)]) for outer in _OPENERS for inner in _OPENERS]

stores_in_loops = FunctionExercise(
    inputs=[st.lists(_nests, max_size=3).map(lambda body: parse(_function(body)))],
    examples=[[parse(_function([_ACCESSES[0], nest]))] for nest in _every_pair],
    expect=_stores_in_loops,
    hints=[
        "Go through `module.walk()`, and look at the operations with one of the two names.",
        "The loop need not be the store's parent: an `scf.if` may stand between them.",
        "A store inside two loops is still one store.",
    ],
    count=20,
)


def _load(place: str) -> list[_Statement]:
    """Printing the value keeps the load from being dead."""
    return [f"%_ = memref.load {place} : memref<2xi32>", "vector.print %last : i32"]


def _store(place: str) -> list[_Statement]:
    return ["%_ = arith.addi %last, %x : i32", f"memref.store %last, {place} : memref<2xi32>"]


def _missed_load(after: Module) -> str | None:
    for block in (block for op in after.walk() for region in op.regions for block in region.blocks):
        stored = None
        for op in block.ops:
            if op.name == "memref.load" and op.operands == stored:
                return f"The load of {op.result} reads back what was just stored."
            if not op.name.startswith(("arith.", "memref.load")):
                stored = op.operands[1:] if op.name == "memref.store" else None
    return None


_places = st.sampled_from(["%a[%i]", "%a[%j]", "%b[%i]"])
_steps = st.one_of(
    _places.map(_store),
    _places.map(_load),
    st.just(["%_ = arith.muli %last, %x : i32"]),
    _places.map(lambda place: [("scf.if %c {", _store(place))]),
)
_BETWEEN: list[list[_Statement]] = [
    [],
    _store("%b[%i]"),
    _store("%a[%j]"),
    [("scf.if %c {", _store("%a[%i]"))],
    [("affine.for %_ = 0 to 2 {", [*_load("%a[%i]"), *_store("%a[%i]")])],
]
_PAST_OTHERS = _function(
    [
        *_store("%a[%i]"),
        "%other = memref.load %b[%j] : memref<2xi32>",
        "%is_less = arith.cmpi slt, %other, %x : i32",
        "%least = arith.select %is_less, %other, %x : i32",
        "%twice = arith.addi %least, %least : i32",
        *_load("%a[%i]"),
        "vector.print %twice : i32",
    ]
)

forward = PassExercise(
    programs=st.lists(_steps, min_size=1, max_size=6).map(
        lambda steps: _function([line for step in steps for line in step])
    ),
    examples=[_function([*_store("%a[%i]"), *between, *_load("%a[%i]")]) for between in _BETWEEN]
    + [_PAST_OTHERS],
    inputs=[
        arrays(i32, 2),
        may_alias(arrays(i32, 2), 0),
        scalars(index, 0, 1),
        scalars(index, 0, 1),
        scalars(i32),
        scalars(i1),
    ],
    rules=[rule(_missed_load)],
    hints=[
        "Step back from the load, past `arith` operations and other loads. What do you stop at?",
        "Compare the store's memref and indices with the load's. Values are equal only if they "
        "are one value.",
        "Give up at anything else. A store to `%b` may change `%a`, and so may an `scf.if`.",
    ],
    count=20,
)
