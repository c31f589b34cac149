"""One loop, followed from affine.for through tiles and blocks to shuffles."""

from functools import cache

import numpy as np
import pytest

import ssalab
from tests.parallel_programs import (
    QUESTION,
    REDUCTIONS,
    SUM_AND_MAX,
    TO_GPU,
    box,
    simple_region,
    tiling,
)
from tests.support import as_mlir_reads, assert_same_bits, mlir_opt, needs_mlir


@cache
def stages(text, sizes):
    """The module before and after each step, with and without tiles."""
    first = ssalab.parse(text)
    parallel = ssalab.transform(first, QUESTION)
    found = [first, ssalab.transform(first, "affine-parallelize{parallel-reductions}"), parallel]
    for module in (parallel, ssalab.transform(parallel, tiling(sizes))):
        launched = ssalab.transform(module, TO_GPU)
        assert str(launched).count("gpu.launch") == 1
        found += [ssalab.transform(module, "convert-scf-to-cf"), module, launched]
        found.append(ssalab.transform(launched, "lower-all-reduce"))
        assert "gpu.all_reduce" not in str(found[-1])
    return found


@pytest.mark.parametrize("length", [0, 1, 10, 1000, 1025])
def test_sum_and_maximum_of_negative_data_at_every_stage(length):
    xs = -np.random.default_rng(length).integers(3, 90, length).astype(np.float32)
    expected = [xs.sum() + np.float32(1000), xs.max(initial=-50)]
    for module in stages(SUM_AND_MAX, "100"):
        assert_same_bits(ssalab.interpret(module).f(xs, 1000.0, -50.0), expected)


def test_a_sum_of_negative_zeros_stays_negative():
    for module in stages(SUM_AND_MAX, "100"):
        total, top = ssalab.interpret(module).f(np.full(3, -0.0, np.float32), -0.0, 7.0)
        assert np.signbit(total) and top == 7


def test_each_reduction_gets_one_all_reduce_and_a_block_is_a_tile_or_256_threads():
    for module, threads in (
        (stages(SUM_AND_MAX, "100")[5], 256),
        (stages(SUM_AND_MAX, "100")[9], 100),
    ):
        [launch] = [op for op in module.walk() if op.name == "gpu.launch"]
        assert ssalab.constant_value(launch.block_x) == threads
        assert [op.kind for op in launch.walk() if op.name == "gpu.all_reduce"] == [
            "add",
            "maximumf",
        ]


@needs_mlir
def test_the_pipeline_gives_what_mlir_gives():
    def expressions(text):
        """Each operation with its operands written out, so that names and order do not count."""
        module = ssalab.parse(text)

        def spell(value):
            if value.op is None:
                return f"argument {value.position} of {value.block.parent.name}"
            return f"{describe(value.op)}#{value.position}"

        def describe(op):
            operands = [spell(value) for value in op.operands]
            if op.name == "arith.constant":
                return str(op.value).replace("-0.0", "0.0")
            return f"{op.name}{sorted(operands) if op.name.startswith('arith.') else operands}"

        return [describe(op) for op in module.walk() if op.name != "arith.constant"]

    for text in (SUM_AND_MAX, SUM_AND_MAX.replace("to %n", "to 10")):
        ours = str(ssalab.transform(ssalab.parse(text), QUESTION))
        assert expressions(ours) == expressions(mlir_opt(text, f"--pass-pipeline={QUESTION}"))
        assert "0xFF800000" in ours


@pytest.mark.parametrize("sizes", ["1", "3,2", "7,5"])
@pytest.mark.parametrize("kind", REDUCTIONS)
def test_a_strided_box_keeps_each_point_and_counts_its_inits_once(kind, sizes):
    for lo, hi, step in [(-8, 12, 3), (5, 5, 1), (9, -9, 2), (4, 5, 6)]:
        points = [(i, j) for i in range(lo, hi, step) for j in range(1, 10, 2)]
        xs = np.array([(i + 10) * j for i, j in points], np.int64)
        expected = {
            "known": (6 + xs.sum(), xs.min(initial=10)),
            "unknown": (
                np.prod(2 * xs + 1, initial=7) - 1,
                (2 + xs.sum()) % 97,
                max([10, *(i for i, _ in points)]),
                np.bitwise_xor.reduce(xs, initial=6),
            ),
        }[kind]
        for module in stages(box(kind), sizes)[2 if sizes == "1" else 7 :]:
            seen = np.zeros((40, 5), np.int64)
            assert ssalab.interpret(module).f(lo, hi, step, 97, seen) == expected
            assert sorted(map(tuple, np.argwhere(seen == 2))) == [
                (i + 10, j // 2) for i, j in points
            ]
            assert seen.sum() == 2 * len(points)


def test_a_step_below_one_still_stops_the_program():
    for module in stages(box("known"), "3,2"):
        if "cf.br" not in str(module):
            with pytest.raises(ssalab.RunError, match="at least 1"):
                ssalab.interpret(module).f(0, 5, -1, 97, np.zeros((40, 5), np.int64))


def test_a_tile_larger_than_a_block_gives_each_thread_several_iterations():
    module = ssalab.transform(ssalab.parse(SUM_AND_MAX), [QUESTION, tiling(2000), TO_GPU])
    xs = np.arange(-700, 0, dtype=np.float32)
    assert ssalab.interpret(module).f(xs, 5.0, -900.0) == (xs.sum() + 5, -1)


def test_rows_become_blocks_and_what_stands_between_the_loops_runs_once():
    text = f"""
    func.func @f(%m: memref<3x40xi32>, %count: memref<i32>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %c40 = arith.constant 40 : index
      %one = arith.constant 1 : i32
      scf.parallel (%i) = (%c0) to (%c3) step (%c1) {{
        %ticket = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
        %first = memref.load %m[%i, %c0] : memref<3x40xi32>
        %total = scf.parallel (%j) = (%c0) to (%c40) step (%c1) init (%first) -> i32 {{
          %x = memref.load %m[%i, %j] : memref<3x40xi32>
          scf.reduce(%x : i32) {simple_region("addi", "i32")}
        }}
        scf.parallel (%j) = (%c0) to (%c40) step (%c1) {{
          memref.store %total, %m[%i, %j] : memref<3x40xi32>
        }}
      }}
      return
    }}"""
    for pipeline in (TO_GPU, f"{TO_GPU},lower-all-reduce"):
        m, count = np.arange(120, dtype=np.int32).reshape(3, 40), np.zeros((), np.int32)
        expected = m.sum(axis=1) + m[:, 0]
        module = ssalab.transform(ssalab.parse(text), pipeline)
        assert "scf.parallel" not in str(module)
        ssalab.interpret(module).f(m, count)
        assert (expected == m.T).all() and count == 3


def test_a_loop_in_a_function_that_threads_call_is_not_launched():
    callee = SUM_AND_MAX.replace("@f", "@inner")
    caller = """
    func.func @f(%xs: memref<?xf32>, %x: f32) -> f32 {
      %r = affine.parallel (%i) = (0) to (3) reduce ("addf") -> f32 {
        %s:2 = func.call @inner(%xs, %x, %x) : (memref<?xf32>, f32, f32) -> (f32, f32)
        affine.yield %s#0 : f32
      }
      return %r : f32
    }"""
    module = ssalab.transform(ssalab.parse(callee + caller), [QUESTION, TO_GPU])
    assert str(module).count("gpu.launch") == 1
    assert any("called from a GPU thread" in remark.message for remark in module.remarks)
    assert ssalab.interpret(module).f(np.ones(4, np.float32), 1.0) == 15


@pytest.mark.parametrize(
    ("pipeline", "advice"),
    [
        (["affine-parallelize{parallel-reductions}", tiling(4)], "lower-affine"),
        (["affine-parallelize{parallel-reductions}", TO_GPU], "lower-affine"),
        ([QUESTION, "convert-parallel-loops-to-gpu"], "gpu-map-parallel-loops"),
    ],
)
def test_a_pass_that_comes_too_early_says_what_to_run(pipeline, advice):
    assert advice in ssalab.transform(ssalab.parse(SUM_AND_MAX), pipeline).remarks[-1].help


def test_a_tile_size_of_zero_is_refused():
    with pytest.raises(ssalab.PassError, match="at least 1"):
        ssalab.transform(ssalab.parse(SUM_AND_MAX), tiling("4,0"))


@needs_mlir
def test_mlir_reads_every_stage_in_both_forms():
    modules = [*stages(SUM_AND_MAX, "100"), *stages(box("unknown"), "3,2")]
    modules.append(ssalab.transform(modules[2], "gpu-map-parallel-loops"))
    custom = as_mlir_reads(modules)
    assert custom == as_mlir_reads(module.generic() for module in modules)
    assert as_mlir_reads(ssalab.parse(text) for text in custom) == custom
