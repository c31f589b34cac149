"""Each program in tensors/ names its passes, and has the expected IR beside it."""

from pathlib import Path

import numpy as np
import pytest

import ssalab
from ssalab.engines.arguments import dtype_of
from ssalab.ir.types import ScalarType
from tests.support import as_mlir_reads, assert_same_bits, needs_mlir

PROGRAMS = sorted((Path(__file__).parent / "tensors").glob("*.mlir"))
TO_LOOPS = "one-shot-bufferize,convert-linalg-to-loops"


def before_and_after(path):
    text = path.read_text(encoding="utf-8")
    before = ssalab.parse(text)
    return before, ssalab.transform(before, text.splitlines()[0].removeprefix("// passes: "))


def argument(type, random):
    shape = [size or 3 for size in type.shape] if type.ranked else [2, 3, 4]
    array = random.integers(1, 6, shape).astype(dtype_of(type.element))
    return array[()] if isinstance(type, ScalarType) else array


def outcome(module, function):
    random = np.random.default_rng(0)
    arguments = [argument(type, random) for type in function.function_type.inputs]
    results = ssalab.interpret(module)[function.sym_name](*arguments)
    return [*(results if isinstance(results, tuple) else [results]), *arguments]


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_pass_gives_the_expected_program_with_the_same_meaning(path):
    before, after = before_and_after(path)
    assert f"{after}\n" == path.with_suffix(".expected").read_text(encoding="utf-8")
    for function in before.functions:
        for found, expected in zip(
            outcome(after, function), outcome(before, function), strict=True
        ):
            assert_same_bits(found, expected)


@needs_mlir
def test_mlir_reads_every_result():
    assert len(as_mlir_reads([before_and_after(path)[1] for path in PROGRAMS])) == len(PROGRAMS)


def program(name):
    return before_and_after(PROGRAMS[0].with_stem(name))[0]


@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 3, 7), (1, 2) * 6])
def test_counting_the_elements_of_any_rank_allocates_nothing(shape):
    module = ssalab.transform(program("convert-shape-to-std"), "convert-shape-to-std,canonicalize")
    x, count = np.zeros(shape, np.float32), ssalab.interpret(module).count
    assert count(x) == x.size
    assert count.counts(x).allocations == 0


def test_a_linalg_sum_becomes_a_loop_with_iter_args():
    text = """
    func.func @total(%x: tensor<?xf32>) -> f32 {
      %zero = arith.constant dense<0.0> : tensor<f32>
      %sum = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%zero : tensor<f32>)
        dimensions = [0]
      %r = tensor.extract %sum[] : tensor<f32>
      return %r : f32
    }"""
    module = ssalab.transform(ssalab.parse(text), f"{TO_LOOPS},promote-accumulators")
    (loop,) = [op for op in module.walk() if op.name == "scf.for"]
    assert [op.name for op in loop.body.ops] == ["memref.load", "arith.addf", "scf.yield"]
    assert ssalab.interpret(module).total(np.arange(10, dtype=np.float32)) == 45


def test_linalg_on_tensors_is_left_with_a_remark():
    module = ssalab.transform(program("generalize"), "convert-linalg-to-loops")
    assert str(module) == str(program("generalize"))
    assert [remark.help for remark in module.remarks] == ["run one-shot-bufferize first"] * 2


def test_sizes_that_are_not_affine_symbols_get_scf_loops():
    text = """
    func.func @f(%m: memref<?xf32>, %n: index, %x: f32) {
      %c1 = arith.constant 1 : index
      scf.for %i = %c1 to %n step %c1 {
        %head = memref.subview %m[0] [%i] [1] : memref<?xf32> to memref<?xf32, strided<[1]>>
        linalg.fill ins(%x : f32) outs(%head : memref<?xf32, strided<[1]>>)
      }
      return
    }"""
    module = ssalab.transform(ssalab.parse(text), "convert-linalg-to-affine-loops")
    assert "not affine symbols" in module.remarks[0].message
    m = np.zeros(4, np.float32)
    ssalab.interpret(module).f(m, 3, 1.0)
    assert m.tolist() == [1, 1, 0, 0]


def test_fusion_does_not_turn_a_run_time_mismatch_into_an_invalid_program():
    text = """
    func.func @f(%x: tensor<3xf32>, %like: tensor<?xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
      %e = linalg.exp ins(%x : tensor<3xf32>) outs(%like : tensor<?xf32>) -> tensor<?xf32>
      %r = linalg.copy ins(%e : tensor<?xf32>) outs(%y : tensor<4xf32>) -> tensor<4xf32>
      return %r : tensor<4xf32>
    }"""
    module = ssalab.transform(ssalab.parse(text), "linalg-fuse-elementwise-ops")
    assert "the shapes cannot agree" in module.remarks[0].message


def test_arithmetic_on_whole_tensors_fuses_into_its_sum():
    text = """
    func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>, %zero: tensor<f32>) -> tensor<f32> {
      %d = arith.subf %x, %y : tensor<?xf32>
      %e = math.exp %d : tensor<?xf32>
      %s = linalg.reduce { arith.addf } ins(%e : tensor<?xf32>) outs(%zero : tensor<f32>)
          dimensions = [0]
      return %s : tensor<f32>
    }"""
    fused = ssalab.transform(ssalab.parse(text), "linalg-fuse-elementwise-ops")
    assert [op.name for op in fused.function("f").body.ops] == ["linalg.generic", "func.return"]
    x, y = np.float32([1, 2, 3]), np.float32([0, 4, 3])
    found = ssalab.interpret(fused).f(x, y, np.zeros((), np.float32))
    np.testing.assert_allclose(found, np.exp(x - y).sum(), rtol=1e-6)


def test_a_chain_of_stencils_does_not_grow_exponentially():
    lines = ["func.func @f(%t0: tensor<4xf32>, %k: index) -> f32 {"]
    for n in range(30):
        lines.append(
            f"%t{n + 1} = tensor.generate {{ ^bb0(%i: index):\n"
            f"%a = tensor.extract %t{n}[%i] : tensor<4xf32>\n"
            f"%b = tensor.extract %t{n}[%k] : tensor<4xf32>\n"
            "%s = arith.addf %a, %b : f32\ntensor.yield %s : f32 } : tensor<4xf32>"
        )
    lines += ["%r = tensor.extract %t30[%k] : tensor<4xf32>", "return %r : f32 }"]
    module = ssalab.transform(ssalab.parse("\n".join(lines)), "canonicalize")
    assert len(module.walk()) < 3_000
    assert ssalab.interpret(module).f(np.ones(4, np.float32), 2) == 2**30


FOLDS = {
    "splat": ("tensor.splat %x : tensor<2x2xi32>", 7),
    "from_elements": ("tensor.from_elements %y, %y, %x, %y : tensor<2x2xi32>", 7),
    "constant": ("arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>", 3),
    "insert": ("tensor.insert %x into %u[%c1, %c0] : tensor<2x2xi32>", 7),
    "fill": ("linalg.fill ins(%y : i32) outs(%u : tensor<2x2xi32>) -> tensor<2x2xi32>", 8),
}


@pytest.mark.parametrize("maker", FOLDS)
def test_an_extract_folds_to_the_element_that_was_put_there(maker):
    text = f"""
    func.func @f(%x: i32, %y: i32) -> i32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %u = tensor.empty() : tensor<2x2xi32>
      %t = {FOLDS[maker][0]}
      %hidden = tensor.cast %t : tensor<2x2xi32> to tensor<*xi32>
      %back = tensor.cast %hidden : tensor<*xi32> to tensor<?x?xi32>
      %r = tensor.extract %back[%c1, %c0] : tensor<?x?xi32>
      return %r : i32
    }}"""
    module = ssalab.transform(ssalab.parse(text), "canonicalize")
    assert "tensor" not in str(module)
    assert ssalab.interpret(module).f(7, 8) == FOLDS[maker][1]
