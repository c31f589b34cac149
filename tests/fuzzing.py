"""Damages valid programs and pipelines at random, and checks that ssalab never trips over one."""

import contextlib
import io
import re
from functools import cache

import numpy as np

import ssalab
from ssalab.engines.arguments import dtype_of
from ssalab.ir.types import ScalarType, VectorType
from ssalab.passes.pipeline import PASSES, passes_of
from tests.support import ROOT, SHARED, pieces

TOKEN = re.compile(r'\s+|[%^@#!]?[A-Za-z_][\w.]*(?<!x)|[%^]?\d+(?:\.\d+)?|"[^"\n]*"|->|.')
TYPES = "i1 i3 i8 i32 i64 index f16 bf16 f32 f64 memref<f32> memref<*xf32> memref<0xi8>"
TYPES += " tensor<?xf32> tensor<*xi32> tensor<f32>"
TYPES += " vector<f32> vector<[3]xi1> vector<2x2xf32> ()->()"
NUMBERS = "0 1 2 3 -1 7 65 1.5 ? 4294967296 9223372036854775807 -9223372036854775808 0x7FC00000"
STRAYS = [*'{}()[]<>,:=%^@#!"\\*-\n\0é\u201c', "...", "unit", "true", "dense<>", "[]", "{}", "@f"]
PIPELINES = [
    "builtin.module(func.func(affine-parallelize{parallel-reductions},lower-affine,canonicalize))",
    "scf-parallel-loop-tiling{parallel-loop-tile-sizes=4,2},affine-loop-unroll{unroll-factor=2}",
    "vectorize-loops{width=4 scalable interleave=2 reassociate},lower-vector-rank{strategy=memory}",
]


@cache
def seeds():
    """Small valid programs, as written and in generic form."""
    paths = sorted([*ROOT.glob("tests/**/*.mlir"), *SHARED.glob("cases/*/*.mlir")])
    paths += sorted(SHARED.glob("corpus/parse/*.mlir"))
    texts = (re.sub("//.*\n", "", piece) for path in paths for piece in pieces(path))
    return [text for text in texts if len(text) < 2500]


def mutated(text, random):
    tokens = TOKEN.findall(text) or [""]
    solid = [at for at, token in enumerate(tokens) if not token.isspace()] or [0]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        at = random.choice(solid)
        token = tokens[at]
        # A token of the same sort often leaves the text readable, and so reaches deeper.
        kin = [other for other in tokens if other[:1] == token[:1]]
        if token.lstrip("-")[:1].isdigit() or token == "?":
            kin = NUMBERS.split()
        elif re.fullmatch(r"b?[if]\d+|index", token):
            kin = TYPES.split()
        elif re.fullmatch(r"\w+\.\w+", token):
            kin = [n for n in ssalab.ir.core.OPERATIONS if n[:3] == token[:3]] or kin
        others = ["", token * 2, random.choice(STRAYS), tokens[random.choice(solid)]]
        tokens[at] = random.choice(kin if random.random() < 0.7 else others)
    lines = "".join(tokens).split("\n")
    if random.random() < 0.2:
        lines.insert(random.randrange(len(lines)), lines.pop(random.randrange(len(lines))))
    return "\n".join(lines)


def damaged_program(random):
    text = random.choice(seeds())
    if random.random() < 0.3:
        with contextlib.suppress(ssalab.Error):
            text = ssalab.parse(text).generic()
    if random.random() < 0.2:  # one type changed throughout, which keeps the program consistent
        old = random.choice(re.findall(r"[if]\d+|(?<=[<x])\d+(?=x)", text) or ["f32"])
        new = random.choice(["0", "1", "3", "?"] if old.isdigit() else TYPES.split()[:10])
        return re.sub(rf"(?<![%\da-wyz_.]){old}(?!\d)", new, text)
    return mutated(text, random)


def arguments_for(function):
    def example(type):
        if isinstance(type, ScalarType):
            return 1
        shape = (
            type.shape
            if isinstance(type, VectorType)
            else [3 if n is None else n for n in type.shape]
        )
        return (
            np.ones(shape, dtype_of(type.element))
            if np.prod(np.maximum(shape, 1.0)) < 5000
            else None
        )

    return [example(t) if t.element.width else None for t in function.function_type.inputs]


def without_names(text):
    """A short form, such as linalg.map's, leaves out a body and so the names in it."""
    module = ssalab.parse(text)
    for op in module.walk():
        for value in [*op.results, *(op.block.arguments if op.block else ())]:
            value.name = None
    return str(module)


def check_program(text, random, native_share):
    """Returns whether `text` was accepted. Anything but an ssalab.Error is a failure."""
    try:
        module = ssalab.parse(text)
    except ssalab.Error as error:
        assert error.diagnostic.location is not None
        assert str(error)
        return False
    assert without_names(str(module)) == without_names(module.generic())
    try:
        ssalab.transform(module, random.sample(sorted(PASSES), 2))
    except ssalab.Error as error:
        assert "left the program invalid" not in str(error), error
    ends = []
    for function in module.functions:
        with contextlib.suppress(ssalab.Error):
            program = ssalab.interpret(module, max_operations=3000, max_elements=20_000)
            run = program[function.sym_name].record(*arguments_for(function))
            # After poison, or past the budget, native code may rightly run for ever.
            if not re.search("poison|uninitialised|still running|limit", str(run.error)):
                ends.append(function)
    if random.random() < native_share:
        with contextlib.suppress(ssalab.Error), contextlib.redirect_stdout(io.StringIO()):
            program = ssalab.jit(module, opt_level=random.choice([0, 2]))
            for function in ends:
                program[function.sym_name](*arguments_for(function))
    return True


def damaged_pipeline(random):
    return mutated(random.choice(PIPELINES), random)


def check_pipeline(text):
    try:
        passes_of(text)
        ssalab.transform(ssalab.parse(LOOP), text)
    except ssalab.Error as error:
        assert "left the program invalid" not in str(error), error
        return False
    return True


LOOP = """func.func @f(%x: memref<9xi32>, %k: i32) -> i32 {
  %r = affine.for %i = 0 to 9 iter_args(%acc = %k) -> (i32) {
    %v = affine.load %x[%i] : memref<9xi32>
    %next = arith.addi %acc, %v : i32
    affine.yield %next : i32
  }
  return %r : i32
}"""
