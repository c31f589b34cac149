"""Tensor programs as native code: NumPy's arrays in, and NumPy's own arrays out."""

import gc
from pathlib import Path

import numpy as np
import pytest

import ssalab
from tests.passes.tensor_tangles import tangle
from tests.support import assert_same_bits

SOFTMAX = ssalab.parse("""
!t = tensor<1x1000xf32>
func.func @softmax(%x: !t) -> !t {
  %zeros = arith.constant dense<0.0> : tensor<1xf32>
  %e = math.exp %x : !t
  %sums = linalg.reduce { arith.addf } ins(%e : !t) outs(%zeros : tensor<1xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sums : tensor<1xf32>) outs(%x : !t) dimensions = [1]
  %p = arith.divf %e, %wide : !t
  return %p : !t
}""")
SCORES = np.random.default_rng(0).normal(size=(1, 1000)).astype(np.float32)
ENGINES = ["interpret", "jit"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("pipeline", ["", "linalg-fuse-elementwise-ops,one-shot-bufferize"])
def test_softmax_agrees_with_numpy_on_any_view_of_an_array(engine, pipeline):
    softmax = getattr(ssalab, engine)(ssalab.transform(SOFTMAX, pipeline)).softmax
    for x in (SCORES.copy(), SCORES[:, ::-1]):
        before, exps = x.copy(), np.exp(x)
        np.testing.assert_allclose(softmax(x), exps / exps.sum(), rtol=1e-5)
        assert_same_bits(x, before)


def test_a_result_outlives_later_calls_and_its_program():
    softmax = ssalab.jit(SOFTMAX).softmax
    first = softmax(SCORES)
    kept = first.copy()
    softmax(-SCORES)[...] = 0
    del softmax
    gc.collect()
    assert_same_bits(first, kept)


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux's memory counts")
@pytest.mark.parametrize("checked", [True, False])
def test_ten_thousand_calls_leave_memory_flat(checked):
    def resident_pages():
        return int(Path("/proc/self/statm").read_text(encoding="utf-8").split()[1])

    softmax = ssalab.jit(SOFTMAX, checked=checked).softmax
    softmax(SCORES)
    before = resident_pages()
    for _ in range(10_000):
        softmax(SCORES)
    assert resident_pages() - before < 1_000  # To leak one buffer on each call takes 10,000.


@pytest.mark.parametrize("seed", range(12))
def test_tangled_programs_agree_with_the_interpreter(seed):
    module, x = ssalab.parse(tangle(seed)), np.array([3, -4, 5, 6], np.int32)
    assert_same_bits(ssalab.jit(module, opt_level=0).f(x), ssalab.interpret(module).f(x))


def test_one_function_takes_and_returns_arrays_of_any_rank():
    native = ssalab.jit(
        ssalab.parse("""
        func.func @f(%x: tensor<*xi32>) -> (tensor<*xi32>, index) {
          %shape = shape.shape_of %x : tensor<*xi32> -> tensor<?xindex>
          %count = shape.num_elements %shape : tensor<?xindex> -> index
          %square = arith.muli %x, %x : tensor<*xi32>
          return %square, %count : tensor<*xi32>, index
        }"""),
        opt_level=0,
    )
    for shape in [(), (0,), (5,), (2, 3, 4)]:
        x = np.arange(np.prod(shape, dtype=int), dtype=np.int32).reshape(shape).T
        square, count = native.f(x)
        assert_same_bits(square, x * x)
        assert count == x.size
    with pytest.raises(ssalab.RunError, match="only up to rank 8"):
        native.f(np.zeros((1,) * 9, np.int32))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_tensor_argument_does_not_see_a_store_to_the_same_array(engine):
    module = ssalab.parse("""
    func.func @f(%t: tensor<i32>, %m: memref<i32>, %new: i32) -> i32 {
      memref.store %new, %m[] : memref<i32>
      %old = tensor.extract %t[] : tensor<i32>
      return %old : i32
    }""")
    x = np.array(1, np.int32)
    assert (getattr(ssalab, engine)(module).f(x, x, 2), x) == (1, 2)


@pytest.mark.parametrize("engine", [*ENGINES, "sve"])
def test_a_memref_that_stands_for_a_tensor_is_never_the_callers_array(engine):
    module = ssalab.parse("""
    func.func @f(%m: memref<i32> {bufferization.writable = false}, %new: i32) -> memref<i32> {
      memref.store %new, %m[] : memref<i32>
      return %m : memref<i32>
    }""")
    x = np.array(1, np.int32)
    assert (getattr(ssalab, engine)(module).f(x, 2), x) == (2, 1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("sizes", [(3, 4), (4, 3)])
def test_arithmetic_on_tensors_of_two_sizes_names_both(engine, sizes):
    module = ssalab.parse("""func.func @f(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf64> {
      %r = arith.addf %a, %b : tensor<?xf64>
      return %r : tensor<?xf64>
    }""")
    with pytest.raises(ssalab.RunError) as caught:
        getattr(ssalab, engine)(module).f(*map(np.ones, sizes))
    assert (
        caught.value.diagnostic.message == f"the shapes [{sizes[0]}] and [{sizes[1]}] do not agree"
    )
    assert caught.value.diagnostic.location.line == 2


@pytest.mark.parametrize("engine", ["jit", "sve"])
@pytest.mark.parametrize("checks", ["", "insert-checks,"])
def test_a_module_in_the_llvm_dialect_returns_its_buffers(engine, checks):
    module = ssalab.parse("""func.func @f(%x: f32) -> (tensor<2xf32>, tensor<2xf32>) {
      %made = tensor.from_elements %x, %x : tensor<2xf32>
      %fixed = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
      return %made, %fixed : tensor<2xf32>, tensor<2xf32>
    }""")
    lowered = ssalab.transform(module, f"one-shot-bufferize,{checks}convert-to-llvm")
    made, fixed = getattr(ssalab, engine)(lowered).f(3.0)
    assert (made.tolist(), fixed.tolist()) == ([3, 3], [1, 2])
