"""Assignment 07: building a tensor without changing anything."""

import math

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.dialects.lazy import Array
from ssalab.grading import (
    Exercise,
    PassExercise,
    Prediction,
    no_memory,
    no_ops,
    rule,
    sizes,
    tensors,
    uses,
)
from ssalab.ir.types import f32

NO_INSERTS = no_ops("tensor.insert", advice="Say what each element is.")

two_sizes = Prediction(
    "9e58059165c02a85",
    form="a list of rows, such as [[1, 2], [3, 4]]",
    mistakes=[([[0, -1, -2], [1, 0, -1]], "`%n` is the size of the `?`. Which dimension is that?")],
    hints=[
        "The operands are the sizes of the `?` dimensions, in order. The type gives the others.",
        "`%i` counts the rows, and `%j` the columns.",
    ],
)

when_it_reads = Prediction(
    "4d52c7dd3e7abf1a",
    form="a list of two numbers",
    mistakes=[([10, 10], "The body runs when the generate does, and not when an element is read.")],
    hints=[
        "Follow the operations in order, and write down `%m` after each one.",
        "Once a tensor is made, nothing that happens to memory can change it.",
    ],
)

backwards = Exercise(
    inputs=[tensors(f32)],
    expect=lambda x: x[::-1],
    returns="tensor<?xf32>",
    rules=[uses("tensor.generate"), no_memory(), NO_INSERTS],
    mistakes=[(lambda x: x, "The elements are still in their old order.")],
    hints=[
        "The loop says where each element goes. A generate says where each one comes from.",
        "Element `i` of the result is element `n - 1 - i` of `%x`.",
        "The form is `tensor.generate %n { ^bb0(%i: index): ... } : tensor<?xf32>`.",
    ],
)

framed = Exercise(
    inputs=[tensors(f32, sizes("m", 0, 4), sizes("n", 0, 4))],
    expect=lambda image: np.pad(image, 1),
    returns="tensor<?x?xf32>",
    rules=[uses("tensor.generate"), no_memory(), no_ops("tensor.insert", "tensor.insert_slice")],
    hints=[
        "The result has two more rows and two more columns. Its [i, j] comes from [i - 1, j - 1].",
        "`arith.select` computes both choices first, so only `scf.if` can guard the extract.",
        "Read as unsigned, -1 is huge. So one `arith.cmpi ult` tests both ends of a range.",
    ],
    count=20,
)


def _strides(t: Array) -> Array:
    return np.array([math.prod(t.shape[axis + 1 :]) for axis in range(t.ndim)], np.int64)


strides = Exercise(
    inputs=[tensors(f32, ...)],
    expect=_strides,
    returns="tensor<?xindex>",
    rules=[uses("tensor.generate"), no_memory(), NO_INSERTS],
    mistakes=[(lambda t: np.array(t.shape, np.int64), "Those are the extents.")],
    hints=[
        "The result has one element for each dimension, so its size is `tensor.rank`. An input "
        "shown as `[]` has one dimension, of size 0.",
        "One run of the body cannot see another's result. Let each work out its own product.",
        "A body may hold a loop: from `%axis + 1` to the rank, with a product that starts at 1.",
    ],
)


def _extracting(body: str, between: str = "") -> str:
    return f"""func.func @f(%m: memref<3xindex>, %n: index) -> index {{
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = tensor.generate {{
  ^bb0(%i: index, %j: index):
    {body} : index
  }} : tensor<3x3xindex>
  {between}
  %r = tensor.extract %t[%c2, %c1] : tensor<3x3xindex>
  return %r : index
}}"""


_DIFFERENCE = "%d = arith.subi %i, %j : index\n%x = arith.muli %d, %n : index\ntensor.yield %x"
_LOAD = "%x = memref.load %m[%i] : memref<3xindex>"
_STORE = "memref.store %n, %m[%c2] : memref<3xindex>"
_NESTED_LOAD = f"%y = scf.execute_region -> index {{\n{_LOAD}\nscf.yield %x : index\n}}"


def _pure_bodies_are_folded(after: Module, before: Module) -> str | None:
    generates = [op for op in before.walk() if op.name == "tensor.generate"]
    are_pure = not any(inner.effects() for op in generates for inner in op.walk())
    if generates and are_pure and "tensor.extract" in str(after):
        return "This body only computes, so the extract can be folded."
    return None


fold_extract = PassExercise(
    examples=[
        _extracting(_DIFFERENCE),
        _extracting(_DIFFERENCE, _STORE),
        _extracting("tensor.yield %j"),
        _extracting("tensor.yield %n"),
        _extracting(f"{_LOAD}\ntensor.yield %x", _STORE),
        _extracting(f"{_NESTED_LOAD}\ntensor.yield %y", _STORE),
        _extracting("vector.print %j : index\ntensor.yield %i"),
        "func.func @f(%t: tensor<f32>) -> f32 {\n"
        "%r = tensor.extract %t[] : tensor<f32>\nreturn %r : f32 }",
    ],
    rules=[rule(_pure_bodies_are_folded)],
    hints=[
        "`op.tensor.op` is what made the tensor. It is `None` for an argument.",
        "Start from `dict(zip(generate.body.arguments, op.indices))`, and clone each step with it.",
        "The yielded value may come from outside the body, and is then not in your dict.",
        "A load can hide in a region within the body. `generate.walk()` visits everything.",
    ],
)
