import pytest

import ssalab
from ssalab.dialects.reductions import ATOMIC_KINDS
from tests.parallel_programs import region, simple_region
from tests.support import as_mlir_reads, mlir_opt, needs_mlir, refusal

ADD, MAX = simple_region("addf", "f32"), simple_region("maxsi", "i32")
LOOP = "scf.parallel (%i) = (%n) to (%n) step (%n)"
LAUNCH = """gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
            threads(%tx, %ty, %tz) in (%nx = %n, %ny = %n, %nz = %n)"""


def function(body):
    head = "func.func @f(%n: index, %x: f32, %k: i32, %m: memref<?xf32>, %ints: memref<i32>)"
    return f"{head} {{\n{body}\nreturn\n}}"


VALID = [
    f"{LOOP} {{}} {{tag}}",
    f"%r:2 = {LOOP} init (%x, %k) -> (f32, i32) {{ scf.reduce(%x, %k : f32, i32) {ADD}, {MAX} }}",
    "affine.parallel () = () to () {}",
    "affine.parallel (%i, %j) = (max(0, %n), 1) to (min(9, symbol(%n) * 2), 7) step (2, 1) {}",
    '%r = affine.parallel (%i) = (0) to (4) reduce ("mulf") -> f32 { affine.yield %x : f32 }',
    *(
        f"%r = memref.atomic_rmw {kind} %x, %m[%n] : (f32, memref<?xf32>) -> f32"
        if kind.endswith("f")
        else f"%r = memref.atomic_rmw {kind} %k, %ints[] : (i32, memref<i32>) -> i32"
        for kind in ATOMIC_KINDS
    ),
    f"""{LAUNCH} dynamic_shared_memory_size %k module(@a) function(@b)
        workgroup(%w: memref<8xf32, 3>) private(%p: memref<f32, #gpu.address_space<private>>) {{
      %t = gpu.thread_id y upper_bound 32
      %g = gpu.grid_dim z
      %v, %ok = gpu.shuffle up %x, %k, %k : f32
      %s = gpu.all_reduce minui %k uniform {{}} : (i32) -> i32
      %u = gpu.all_reduce %x {{ ^bb0(%a: f32, %b: f32): gpu.yield %b : f32 }} : (f32) -> (f32)
      gpu.barrier
      gpu.terminator
    }} {{tag}}""",
]


@needs_mlir
def test_both_forms_mean_to_mlir_what_was_written():
    texts = [function(body) for body in VALID]
    expected = as_mlir_reads(texts)
    modules = [ssalab.parse(text) for text in texts]
    assert as_mlir_reads(modules) == expected
    assert as_mlir_reads(module.generic() for module in modules) == expected
    assert as_mlir_reads(ssalab.parse(text) for text in expected) == expected
    assert as_mlir_reads([ssalab.parse(mlir_opt(texts[-1]))]) == expected[-1:]


def test_a_missing_reduction_is_shown_by_position():
    body = f"%r:2 = {LOOP} init (%x, %k) -> (f32, i32) {{ scf.reduce(%x : f32) {ADD} }}"
    rows = [row.split() for row in refusal(function(body)).note.splitlines()[2:]]
    assert rows[0][:7] == ["0", "%x", ":", "f32", "%x", ":", "f32"]
    assert rows[1] == ["1", "%k", ":", "i32", "(missing)", "(missing)", "%r#1", ":", "i32"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            f"%r:2 = {LOOP} init (%x, %k) -> (f32, i32) {{ scf.reduce(%k, %x : i32, f32) {MAX}, {ADD} }}",  # noqa: E501
            "the operand of reduction 0",
        ),
        (
            f"%r:2 = {LOOP} init (%x, %k) -> (f32, i32) {{ scf.reduce(%x, %k : f32, i32) {MAX}, {ADD} }}",  # noqa: E501
            "region's argument of reduction 0",
        ),
        (f"%r = {LOOP} init (%k) -> f32 {{ scf.reduce(%x : f32) {ADD} }}", "the init of"),
        (f"%r = {LOOP} -> f32 {{ scf.reduce(%x : f32) {ADD} }}", "0 inits"),
        (f"%r = {LOOP} init (%x) -> f32 {{ scf.reduce(%x : f32) {{}} }}", "is empty"),
        (
            f"%r = {LOOP} init (%x) -> f32 {{ scf.reduce(%x : f32) "
            + region("f32").replace("%c : f32", "%k : i32")
            + "}",
            "must give f32",
        ),
        (f"%r = {LOOP} iter_args(%a = %x) -> f32 {{}}", "no iter_args"),
        ("scf.parallel (%i, %j) = (%n) to (%n) step (%n) {}", "2 indices, but 1 lower bound"),
        ('%r = affine.parallel (%i) = (0) to (4) reduce ("add") -> f32 {}', "not a kind"),
        (
            '%r = affine.parallel (%i) = (0) to (4) reduce ("addi") -> f32 { affine.yield %x : f32 }',  # noqa: E501
            "combines integers",
        ),
        (f"affine.parallel ({', '.join(f'%i{k}' for k in range(33))}) = () to () {{}}", "limit"),
        ("affine.parallel (%i) = (0) to (4) step (0) {}", "at least 1"),
        ("%r = gpu.all_reduce %x {} : (f32) -> f32", "either a kind"),
        ("%r = gpu.all_reduce xor %x {} : (f32) -> f32", "cannot combine f32"),
        ("%r, %ok = gpu.shuffle xor %n, %k, %k : index", "must be an integer, a float"),
        (f"{LAUNCH} workgroup(%w: f32) {{ gpu.terminator }}", "cannot be workgroup memory"),
        (LAUNCH.replace("launch", "launch async") + " { gpu.terminator }", "outside ssalab"),
    ],
)
def test_mistakes(body, words):
    assert words in refusal(function(body)).message
