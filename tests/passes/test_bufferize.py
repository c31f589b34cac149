"""one-shot-bufferize and free-buffers: the same values, few copies, and nothing left allocated."""

import numpy as np
import pytest

import ssalab
from tests.passes.tensor_tangles import tangle
from tests.support import as_mlir_reads, assert_same_bits, needs_mlir

BUFFERS = "one-shot-bufferize,free-buffers"
X = np.array([3, -4, 5, 6], np.int32)


def check_tangle(seed, pipeline=BUFFERS):
    before = ssalab.parse(tangle(seed))
    after = ssalab.transform(before, pipeline)
    assert "tensor<" not in str(after)
    x, function = X.copy(), ssalab.interpret(after).f
    x.flags.writeable = False
    expected, found = ssalab.interpret(before).f.record(x), function.record(x)
    assert (expected.error, found.error) == (None, None)
    assert_same_bits(found.result, expected.result)
    assert found.output == expected.output
    return function


def live_after(function, *arguments):
    """How many elements are still allocated after a call, besides the globals'."""
    function(*arguments)
    machine = function.machine
    return machine.live_elements - sum(buffer.data.size for buffer in machine.globals.values())


@pytest.mark.parametrize("seed", range(120))
def test_tangled_programs_keep_their_values_and_free_all_but_their_results(seed):
    assert live_after(check_tangle(seed), X) == 2 * X.size


@pytest.mark.parametrize("seed", range(120, 140))
@pytest.mark.parametrize(
    "pipeline",
    [
        f"linalg-fuse-elementwise-ops,canonicalize,cse,{BUFFERS},convert-linalg-to-affine-loops",
        "one-shot-bufferize{copy-before-write},canonicalize,free-buffers,free-buffers",
        f"lower-affine,convert-scf-to-cf,{BUFFERS},convert-linalg-to-loops",
    ],
)
def test_tangled_programs_survive_other_pipelines(seed, pipeline):
    check_tangle(seed, pipeline)


@needs_mlir
def test_mlir_reads_bufferized_tangles():
    modules = [ssalab.transform(ssalab.parse(tangle(seed)), BUFFERS) for seed in range(15)]
    assert len(as_mlir_reads(modules)) == len(modules)


LOOP = """
func.func @f(%t: tensor<?xf32>, %flag: i1) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %t) -> (tensor<?xf32>) {
    BODY
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
"""
TRIPS = {
    "insert": "%next = tensor.insert %one into %acc[%i] : tensor<?xf32>",
    "conditional": """
    %next = scf.if %flag -> (tensor<?xf32>) {
      %new = tensor.insert %one into %acc[%i] : tensor<?xf32>
      scf.yield %new : tensor<?xf32>
    } else {
      scf.yield %acc : tensor<?xf32>
    }""",
    "tile": """
    %tile = tensor.extract_slice %acc[%i] [1] [1] : tensor<?xf32> to tensor<1xf32>
    %new = linalg.fill ins(%one : f32) outs(%tile : tensor<1xf32>) -> tensor<1xf32>
    %next = tensor.insert_slice %new into %acc[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>""",
    "asks for its size afterwards": """
    %next = tensor.insert %one into %acc[%i] : tensor<?xf32>
    %size = tensor.dim %acc, %c0 : tensor<?xf32>""",
}


@pytest.mark.parametrize("first", ["", "convert-scf-to-cf,"])
@pytest.mark.parametrize("trip", TRIPS)
def test_a_loop_copies_its_argument_once_and_not_on_each_trip(trip, first):
    after = ssalab.transform(ssalab.parse(LOOP.replace("BODY", TRIPS[trip])), first + BUFFERS)
    x, function = np.zeros(50, np.float32), ssalab.interpret(after).f
    assert function(x, True).tolist() == [1.0] * 50
    counts = function.counts(x, True)
    assert (counts.allocations, counts.loads, counts.stores) == (1, 50, 100)
    (remark,) = after.remarks
    assert "%t is copied" in remark.message
    assert "an argument" in remark.message


def test_a_remark_names_the_later_read_that_forces_a_copy():
    body = TRIPS["insert"] + "\n%old = tensor.extract %acc[%i] : tensor<?xf32>"
    after = ssalab.transform(ssalab.parse(LOOP.replace("BODY", body)), BUFFERS)
    assert "the tensor.extract on line 9 still needs the old value" in after.remarks[1].message
    assert live_after(ssalab.interpret(after).f, np.zeros(5, np.float32), True) == 5


UNRANKED = """
func.func @f(%x: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi1>, tensor<*xf32>) {
  %square = arith.mulf %x, %x : tensor<*xf32>
  %grew = arith.cmpf ogt, %square, %x : tensor<*xf32>
  return %square, %grew, %x : tensor<*xf32>, tensor<*xi1>, tensor<*xf32>
}
"""


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 1, 3), (1,) * 8])
def test_unranked_tensors_are_computed_on_and_returned(shape):
    x = (np.arange(np.prod(shape)) - 1.5).astype(np.float32).reshape(shape)
    function = ssalab.interpret(ssalab.transform(ssalab.parse(UNRANKED), BUFFERS)).f
    square, grew, same = function(x)
    assert_same_bits(square, x * x)
    assert_same_bits(grew, x * x > x)
    assert_same_bits(same, x)
    assert not np.shares_memory(same, x)
    assert live_after(function, x) == 3 * x.size


@pytest.mark.parametrize(
    ("flag", "store", "copies"), [("", "", 1), ("restrict", "", 0), ("restrict", "store", 1)]
)
def test_to_tensor_is_a_snapshot(flag, store, copies):
    store = store and "memref.store %nine, %m[] : memref<i32>"
    text = f"""
    func.func @f(%m: memref<i32>, %nine: i32) -> i32 {{
      %t = bufferization.to_tensor %m {flag} : memref<i32> to tensor<i32>
      {store}
      %x = tensor.extract %t[] : tensor<i32>
      return %x : i32
    }}"""
    after = ssalab.transform(ssalab.parse(text), BUFFERS)
    assert ssalab.interpret(after).f(np.array(4, np.int32), 9) == 4
    assert str(after).count("memref.copy") == copies


def test_a_store_to_a_tensors_buffer_leaves_the_tensor_alone():
    text = """
    func.func @f(%x: i32, %y: i32) -> (i32, i32) {
      %t = tensor.from_elements %x : tensor<i32>
      %m = bufferization.to_buffer %t : tensor<i32> to memref<i32>
      memref.store %y, %m[] : memref<i32>
      %a = tensor.extract %t[] : tensor<i32>
      %b = memref.load %m[] : memref<i32>
      return %a, %b : i32, i32
    }"""
    function = ssalab.interpret(ssalab.transform(ssalab.parse(text), BUFFERS)).f
    assert function(1, 2) == (1, 2)
    assert live_after(function, 1, 2) == 0


@pytest.mark.parametrize("masked", [False, True])
def test_vector_transfers_on_tensors(masked):
    write = "vector.transfer_write %v, %t[%c1] : vector<2xi32>, tensor<4xi32>"
    if masked:
        write = f"vector.mask %mask {{ {write} }} : vector<2xi1> -> tensor<4xi32>"
    text = f"""
    func.func @f(%t: tensor<4xi32>, %pad: i32) -> tensor<4xi32> {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %mask = vector.constant_mask [1] : vector<2xi1>
      %v = vector.transfer_read %t[%c0], %pad : tensor<4xi32>, vector<2xi32>
      %r = {write}
      return %r : tensor<4xi32>
    }}"""
    function, x = ssalab.interpret(ssalab.transform(ssalab.parse(text), BUFFERS)).f, X.copy()
    assert function(x, 0).tolist() == [3, 3, 5 if masked else -4, 6]
    assert x.tolist() == X.tolist()


@pytest.mark.parametrize(
    "use",
    [
        "memref.dealloc %a : memref<i32>",
        "call @frees(%a) : (memref<i32>) -> ()",
        "%b = call @returns(%a) : (memref<i32>) -> memref<i32>\n"
        "memref.store %x, %b[] : memref<i32>",
        "%b = arith.select %c, %a, %m : memref<i32>\nmemref.store %x, %b[] : memref<i32>",
        "%b = scf.if %c -> (memref<i32>) { scf.yield %a : memref<i32> } "
        "else { scf.yield %m : memref<i32> }\nmemref.store %x, %b[] : memref<i32>",
    ],
)
def test_free_buffers_leaves_memory_that_it_cannot_account_for(use):
    text = f"""
    func.func @frees(%m: memref<i32>) {{
      memref.dealloc %m : memref<i32>
      return
    }}
    func.func @returns(%m: memref<i32>) -> memref<i32> {{ return %m : memref<i32> }}
    func.func @f(%c: i1, %x: i32, %m: memref<i32>) {{
      %a = memref.alloc() : memref<i32>
      {use}
      return
    }}"""
    before = ssalab.parse(text)
    assert str(ssalab.transform(before, "free-buffers")) == str(before)
