"""The tensor, bufferization, shape and linalg dialects, against NumPy and MLIR 22."""

import numpy as np
import pytest

import ssalab
from ssalab.engines.arguments import dtype_of
from ssalab.ir.types import ScalarType
from tests.support import as_mlir_reads, assert_same_bits, needs_mlir, refusal

# Every case is one line in a function that takes all of these.
TYPES = {
    "a": "tensor<2x3xf32>", "b": "tensor<3x2xf32>", "c": "tensor<2x2xf32>", "v": "tensor<3xf32>",
    "w": "tensor<2xf32>", "z": "tensor<f32>", "d": "tensor<?xf32>", "k": "tensor<3x2xi8>",
    "cube": "tensor<2x3x4xf32>", "turned": "tensor<3x4x2xf32>", "u": "tensor<*xf32>",
    "m": "memref<3xf32>", "s": "f32", "n": "index", "sizes": "tensor<3xindex>",
}  # fmt: skip


def typed(*names):
    return f"{', '.join(f'%{name}' for name in names)} : {', '.join(TYPES[n] for n in names)}"


def named(head, ins, out, tail=None):
    tail = f"-> {TYPES[out]}" if tail is None else tail
    return f"linalg.{head} ins({typed(*ins.split())}) outs({typed(out)}) {tail}"


def function(line, result="f32", rest="return %r"):
    parameters = ", ".join(f"%{name}: {type}" for name, type in TYPES.items())
    return f"func.func @f({parameters}) -> {result} {{\n%r = {line}\n{rest} : {result}\n}}"


def arguments_for(module):
    random, given = np.random.default_rng(1), {}
    for name, type in zip(TYPES, module.function("f").function_type.inputs, strict=True):
        shape = [size or 4 for size in type.shape] if type.ranked else [5, 1, 2]
        array = random.integers(-9, 0, shape).astype(dtype_of(type.element))
        given[name] = array[()] if isinstance(type, ScalarType) else array
    return given | {"n": 2}


def replaced(array, where, value):
    array = array.copy()
    array[where] = value
    return array


TRANSPOSED_B = "affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, "
TRANSPOSED_B += "affine_map<(i, j, k) -> (i, j)>"
MEANINGS = [
    (named("matmul", "a b", "c"), "c", lambda x: x["c"] + x["a"] @ x["b"]),
    (named("matmul", "a k", "c"), "c", lambda x: x["c"] + x["a"] @ x["k"]),
    (
        named("matmul {cast = #linalg.type_fn<cast_unsigned>}", "a k", "c"),
        "c",
        lambda x: x["c"] + x["a"] @ x["k"].view(np.uint8),
    ),
    (
        named(f"matmul indexing_maps = [{TRANSPOSED_B}]", "a a", "c"),
        "c",
        lambda x: x["c"] + x["a"] @ x["a"].T,
    ),
    (named("matvec", "a v", "w"), "w", lambda x: x["w"] + x["a"] @ x["v"]),
    (named("dot", "d d", "z"), "z", lambda x: x["z"] + x["d"] @ x["d"]),
    (named("add", "a a", "a"), "a", lambda x: x["a"] * 2),
    (named("sub", "d d", "d"), "d", lambda x: x["d"] - x["d"]),
    (named("mul", "z z", "z"), "z", lambda x: x["z"] * x["z"]),
    (named("div", "k k", "k"), "k", lambda x: np.ones_like(x["k"])),
    (named("copy", "k", "b"), "b", lambda x: x["k"].astype(np.float32)),
    (named("fill", "s", "d"), "d", lambda x: np.full(4, x["s"])),
    (named("map { arith.negf }", "v", "v", ""), "v", lambda x: -x["v"]),
    (
        named("reduce { arith.subf }", "cube", "v", "dimensions = [0, 2]"),
        "v",
        lambda x: x["v"] - x["cube"].sum(axis=(0, 2)),
    ),
    (
        named("transpose", "cube", "turned", "permutation = [1, 2, 0]"),
        "turned",
        lambda x: x["cube"].transpose(1, 2, 0),
    ),
    (named("broadcast", "w", "a", "dimensions = [1]"), "a", lambda x: np.tile(x["w"], (3, 1)).T),
    (f"tensor.insert %s into %v[%n] : {TYPES['v']}", "v", lambda x: replaced(x["v"], 2, x["s"])),
    (f"tensor.extract %z[] : {TYPES['z']}", "s", lambda x: x["z"]),
    (f"tensor.splat %s[%n] : {TYPES['d']}", "d", lambda x: np.full(2, x["s"])),
    (f"tensor.from_elements %s : {TYPES['z']}", "z", lambda x: x["s"]),
    (f"tensor.dim %u, %n : {TYPES['u']}", "n", lambda x: 2),
    (f"tensor.rank %u : {TYPES['u']}", "n", lambda x: 3),
    (f"tensor.cast %a : {TYPES['a']} to {TYPES['u']}", "u", lambda x: x["a"]),
    (
        "tensor.extract_slice %cube[1, 0, 3] [1, 3, 2] [1, 1, -2] "
        f": {TYPES['cube']} to {TYPES['b']}",
        "b",
        lambda x: x["cube"][1, :, 3::-2],
    ),
    (
        f"tensor.insert_slice %w into %a[0, %n] [2, 1] [1, 1] : {TYPES['w']} into {TYPES['a']}",
        "a",
        lambda x: replaced(x["a"], np.s_[:, 2], x["w"]),
    ),
    (
        f"bufferization.to_tensor %m restrict writable : {TYPES['m']} to {TYPES['v']}",
        "v",
        lambda x: x["m"],
    ),
    (f"bufferization.to_buffer %v read_only : {TYPES['v']} to {TYPES['m']}", "m", lambda x: x["v"]),
    (f"bufferization.alloc_tensor() copy(%d) : {TYPES['d']}", "d", lambda x: x["d"]),
    (f"shape.shape_of %u : {TYPES['u']} -> {TYPES['sizes']}", "sizes", lambda x: [5, 1, 2]),
    (f"shape.num_elements %sizes : {TYPES['sizes']} -> index", "n", lambda x: x["sizes"].prod()),
]


@pytest.mark.parametrize(
    "pipeline", ["", "one-shot-bufferize,free-buffers,convert-linalg-to-loops"]
)
@pytest.mark.parametrize(("line", "result", "expect"), MEANINGS, ids=[m[0][:30] for m in MEANINGS])
def test_each_operation_agrees_with_numpy_and_leaves_its_operands(line, result, expect, pipeline):
    module = ssalab.parse(function(line, TYPES[result]))
    given, untouched = arguments_for(module), arguments_for(module)
    found = ssalab.interpret(ssalab.transform(module, pipeline)).f(*given.values())
    assert_same_bits(found, expect(untouched))
    for name in TYPES:
        assert_same_bits(given[name], untouched[name])


@needs_mlir
def test_both_forms_are_the_same_program_to_mlir_and_we_read_its_generic_form():
    texts = [function(line, TYPES[result]) for line, result, _ in MEANINGS]
    modules, expected = [ssalab.parse(text) for text in texts], as_mlir_reads(texts)
    assert as_mlir_reads(modules) == expected
    assert as_mlir_reads([module.generic() for module in modules]) == expected
    assert as_mlir_reads([ssalab.parse(text) for text in expected]) == expected


def test_a_named_operation_with_another_body_keeps_it():
    generic = ssalab.parse(function(named("add", "v v", "v"), TYPES["v"])).generic()
    assert "arith.mulf" in str(ssalab.parse(generic.replace("arith.addf", "arith.mulf")))


def generic(maps, iterators='"parallel"', body="^bb0(%x: f32, %y: f32): linalg.yield %x : f32"):
    maps = ", ".join(f"affine_map<{map}>" for map in maps.split(";"))
    head = f"generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
    return named(head, "v", "v", f"{{ {body} }} -> {TYPES['v']}")


MISTAKES = [
    (named("matmul", "a c", "c"), "the shapes [2, 3] and [2, 2] do not agree"),
    (named("add", "v w", "v"), "the shapes [3] and [2] do not agree"),
    (named("add", "b k", "b"), "converts nothing"),
    (named("exp", "k", "k"), "does not work on elements of i8"),
    (named("add", "v", "v"), "takes 2 values in ins"),
    (named("copy", "m", "v"), "tensors or memrefs, but not both"),
    (named("fill", "n", "v"), "%v holds f32"),
    (named("map { arith.addf }", "v d", "v", ""), "tensor<3xf32> and tensor<?xf32> do not agree"),
    (named("map { arith.addx }", "v v", "v", ""), "arith.addx"),
    (named("map { linalg.generic }", "v v", "v", ""), "linalg.generic"),
    (named("reduce { arith.addf }", "a", "w", "dimensions = [0]"), "[2, 3] and [2] do not agree"),
    (named("reduce { arith.addf }", "a", "w", "dimensions = [2]"), "different axes of %a"),
    (named("transpose", "d", "v", "permutation = [0]"), "tensor<?xf32> and tensor<3xf32>"),
    (named("add", "sizes sizes", "sizes"), "does not work on elements of index"),
    (named("transpose", "a", "b", "permutation = [1, 1]"), "each axis"),
    (named("broadcast", "v", "cube", "dimensions = [0]"), "has 2 dimensions"),
    (generic("(i) -> (i)"), "2 operands, but 1 indexing map"),
    (generic("(i) -> (i); (i, j) -> (i)"), "has 1 loop"),
    (generic("(i) -> (i); (i) -> (i, i)"), "gives 2 subscripts"),
    (generic("(i) -> (i + 1); (i) -> (i)"), "index 3 is out of bounds"),
    (generic("(i, j) -> (i); (i, j) -> (i)", '"parallel", "reduction"'), "how long the loop d1"),
    (generic("(i) -> (i); (i) -> (i)", body="^bb0(%x: f32): linalg.yield %x : f32"), "(f32, f32)"),
    (generic("(i) -> (i); (i) -> (i)", body="^bb0(%x: f32, %y: f32): linalg.yield"), "passes 0"),
    ("tensor.empty() : tensor<?xf32>", "1 dynamic size"),
    ("tensor.from_elements %s : tensor<?xf32>", "needs sizes that are known"),
    (f"bufferization.to_tensor %m : {TYPES['m']} to {TYPES['w']}", "differ"),
    (f"shape.shape_of %a : {TYPES['a']} -> tensor<3xindex>", "has 2 dimensions"),
    (f"shape.shape_of %a : {TYPES['a']} -> !shape.shape", "!shape.shape is outside ssalab"),
]


@pytest.mark.parametrize(("line", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_is_refused_at_its_line(line, words):
    problem = refusal(function(line, rest="return %s"))
    assert words in problem.message
    assert problem.location.line == 2


@pytest.mark.parametrize("right", ["arith.addf", "arith.mulf"])
def test_the_generic_form_of_a_product_must_multiply_and_add(right):
    text = ssalab.parse(function(named("dot", "v v", "z"), TYPES["z"])).generic()
    ssalab.parse(text)
    assert "must add the product" in refusal(text.replace(right, "arith.subf")).message


def test_a_linalg_operation_on_tensors_must_have_a_result():
    text = function(named("fill", "s", "v", ""), rest="return %s").replace("%r = ", "")
    assert "a tensor never changes" in refusal(text).note


FAULTS = [
    (named("add", "d v", "v"), "v", "the shapes [4] and [3] do not agree"),
    (f"tensor.extract %w[%n] : {TYPES['w']}", "s", "index 2 is out of bounds"),
    (f"tensor.cast %d : {TYPES['d']} to {TYPES['v']}", "v", "is 4, but the new type says 3"),
    (
        f"tensor.insert_slice %d into %v[0] [%n] [1] : {TYPES['d']} into {TYPES['v']}",
        "v",
        "the shapes [4] and [2] do not agree",
    ),
]


@pytest.mark.parametrize("engine", ["interpret", "jit"])
@pytest.mark.parametrize(("line", "result", "words"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_dynamic_mismatch_stops_the_run_at_its_line(line, result, words, engine):
    module = ssalab.parse(function(line, TYPES[result]))
    with pytest.raises(ssalab.RunError) as caught:
        getattr(ssalab, engine)(module).f(*arguments_for(module).values())
    assert words in caught.value.diagnostic.message
    assert caught.value.diagnostic.location.line == 2


def test_an_unwritten_element_is_traced_to_its_tensor_empty():
    rest = f"%sum = linalg.dot ins({typed('v', 'v')}) outs(%r : tensor<f32>) -> tensor<f32>"
    rest += "\nreturn %sum"
    module = ssalab.parse(function("tensor.empty() : tensor<f32>", "tensor<f32>", rest))
    problem = ssalab.interpret(module).f.record(*arguments_for(module).values()).error.diagnostic
    assert "linalg.dot on line 3 reads an uninitialised element" in problem.message
    assert "tensor.empty on line 2" in problem.note
    assert "linalg.fill" in problem.help


def test_linalg_index_survives_a_recursive_call_in_the_body():
    text = """
    func.func @f(%n: index) -> index {
      %zero = arith.constant dense<0> : tensor<index>
      %trips = tensor.empty(%n) : tensor<?xindex>
      %sum = linalg.reduce ins(%trips : tensor<?xindex>) outs(%zero : tensor<index>)
        dimensions = [0] (%unused: index, %acc: index) {
          %i = linalg.index 0 : index
          %inner = func.call @f(%i) : (index) -> index
          %again = linalg.index 0 : index
          %both = arith.addi %inner, %again : index
          %next = arith.addi %acc, %both : index
          linalg.yield %next : index
        }
      %r = tensor.extract %sum[] : tensor<index>
      return %r : index
    }"""

    def f(n):
        return sum(f(i) + i for i in range(n))

    assert ssalab.interpret(ssalab.parse(text)).f(6) == f(6)
