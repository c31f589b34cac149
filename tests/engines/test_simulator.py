import numpy as np
import pytest

import ssalab
from tests.parallel_programs import SCHEDULES, kernel
from tests.support import assert_same_bits

SHARED = "memref<4xi32, #gpu.address_space<workgroup>>"
KEEP = "memref.store %r, %out[%tx] : memref<?xi32>"


def run(module, size=4, **options):
    out = np.full(size, -1, np.int32)
    ssalab.interpret(module, **options).f(out)
    return out.tolist()


def fault(module, size=4):
    with pytest.raises(ssalab.RunError) as caught:
        run(module, size)
    return caught.value.diagnostic


def reversal(barrier):
    body = f"""memref.store %t, %w[%tx] : {SHARED}
    {barrier}
    %last = arith.subi %nx, %c1 : index  %from = arith.subi %last, %tx : index
    %r = memref.load %w[%from] : {SHARED}
    {KEEP}"""
    return kernel(body, memory=f"workgroup(%w: {SHARED})")


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_barrier_makes_stores_visible(schedule):
    assert run(reversal("gpu.barrier"), schedule=schedule) == [3, 2, 1, 0]


def test_without_the_barrier_it_is_a_race():
    assert fault(reversal("")).message == (
        "data race: thread 1 reads %w[2] on line 9, and thread 2 writes %w[2] on line 6"
    )


def test_skipping_the_barrier_is_reported_and_not_the_race_that_follows():
    module = reversal("%some = arith.cmpi ule, %tx, %c1 : index  scf.if %some { gpu.barrier }")
    assert fault(module).message == "only 2 of the 4 threads reach this gpu.barrier"


def test_a_race_in_front_of_a_barrier():
    module = kernel("memref.store %t, %out[%c0] : memref<?xi32>\ngpu.barrier")
    problem = fault(module)
    assert "thread 0 writes" in problem.message and problem.location.line == 6


def test_a_barrier_does_not_order_two_blocks():
    module = kernel(f"gpu.barrier %r = arith.addi %t, %t : i32 {KEEP} gpu.barrier", blocks=2)
    assert "block 0 writes %out[0] on line 6, and block 1 writes" in fault(module).message


def test_a_race_is_found_when_a_shuffle_interleaves_the_threads():
    body = """%x = memref.load %out[%c0] : memref<?xi32>  %w = arith.index_cast %nx : index to i32
    %r, %ok = gpu.shuffle xor %x, %one, %w : i32
    %first = arith.cmpi eq, %tx, %c0 : index
    scf.if %first { memref.store %r, %out[%c0] : memref<?xi32> }"""
    assert "thread 1 reads" in fault(kernel(body)).message


@pytest.mark.parametrize(
    ("otherwise", "fate"), [("", "has already ended"), ("else { gpu.barrier }", "waits at the")]
)
def test_a_barrier_that_only_some_threads_reach(otherwise, fate):
    body = f"%some = arith.cmpi ule, %tx, %c1 : index\nscf.if %some {{ gpu.barrier }}\n{otherwise}"
    problem = fault(kernel(body))
    assert problem.message == "only 2 of the 4 threads reach this gpu.barrier"
    assert problem.location.line == 7 and f"thread 2 {fate}" in problem.note


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("xor", [1, 0, -1, -1]),
        ("down", [1, 2, -1, -1]),
        ("up", [-1, 0, 1, -1]),
        ("idx", [1, 1, 1, -1]),
    ],
)
def test_shuffles_among_three_of_four_lanes(mode, expected):
    body = f"""%w = arith.constant 3 : i32
    %r, %ok = gpu.shuffle {mode} %t, %one, %w : i32
    scf.if %ok {{ {KEEP} }}"""
    assert run(kernel(body)) == expected


def test_a_shuffle_wider_than_its_warp():
    body = "%w = arith.constant 32 : i32  %r, %ok = gpu.shuffle xor %t, %one, %w : i32"
    assert (
        fault(kernel(body, threads=40)).message == "only 8 of the 32 lanes reach this gpu.shuffle"
    )


@pytest.mark.parametrize("threads", [1, 5, 32, 33, 100])
def test_all_reduce_gives_the_same_bits_before_and_after_lowering_even_in_a_loop(threads):
    body = f"""%x = arith.sitofp %t : i32 to f32  %y = math.sqrt %x : f32
    %c2 = arith.constant 2 : index
    %s = scf.for %k = %c0 to %c2 step %c1 iter_args(%v = %y) -> f32 {{
      %all = gpu.all_reduce add %v uniform {{}} : (f32) -> f32
      scf.yield %all : f32
    }}
    %r = arith.bitcast %s : f32 to i32  {KEEP}"""
    module = kernel(body, threads=threads)
    before = run(module, threads)
    assert_same_bits(run(ssalab.transform(module, "lower-all-reduce"), threads), before)
    expected = np.sqrt(np.arange(threads)).sum() * threads
    assert np.array(before, np.int32).view(np.float32) == pytest.approx(expected, rel=1e-5)


def test_a_region_with_branches_in_a_block_of_three_dimensions():
    module = ssalab.parse("""
    func.func @f(%out: memref<?xi32>) {
      %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index  %c5 = arith.constant 5 : index
      gpu.launch blocks(%a, %b, %c) in (%d = %c1, %e = %c1, %f = %c1)
          threads(%x, %y, %z) in (%nx = %c5, %ny = %c3, %nz = %c3) {
        %xy = arith.addi %x, %y : index  %tz = gpu.thread_id z
        %xyz = arith.muli %xy, %tz : index  %t = arith.index_cast %xyz : index to i32
        %top = gpu.all_reduce %t {
        ^bb0(%p: i32, %q: i32):
          %more = arith.cmpi sgt, %p, %q : i32
          cf.cond_br %more, ^left, ^right
        ^left: gpu.yield %p : i32
        ^right: gpu.yield %q : i32
        } : (i32) -> i32
        %old = memref.atomic_rmw addi %top, %out[%a] : (i32, memref<?xi32>) -> i32
        gpu.terminator
      }
      return
    }""")
    for stage in (module, ssalab.transform(module, "lower-all-reduce")):
        assert run(stage, 1) == [-1 + 45 * (4 + 2) * 2]


def test_a_fault_names_its_thread_and_leaves_the_interpreter_usable():
    function = ssalab.interpret(kernel(f"gpu.barrier %r = arith.addi %t, %t : i32 {KEEP}")).f
    with pytest.raises(ssalab.RunError, match=r"(?s)out of bounds.*thread 2 of block 0"):
        function(np.zeros(2, np.int32))
    function(out := np.zeros(4, np.int32))
    assert out.tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("sizes", [{"blocks": 0}, {"threads": 1025}])
def test_impossible_sizes(sizes):
    assert "cannot launch" in fault(kernel("", **sizes)).message


def test_the_host_has_no_threads():
    module = ssalab.parse("func.func @f(%out: memref<?xi32>) { gpu.barrier return }")
    assert "runs on the host" in fault(module).message
