"""The llvm dialect's text and rules, with MLIR 22 as the judge."""

# ruff: noqa: E501 (MLIR text is not wrapped)

import subprocess

import pytest

import ssalab
from tests.support import as_mlir_reads, mlir_opt, needs_mlir, refusal

EVERY_FORM = r"""
llvm.mlir.global private constant @table(dense<[1.0, 2.0]> : tensor<2xf32>) {alignment = 64 : i64} : !llvm.array<2 x f32>
llvm.mlir.global internal @text("a\22\00")
llvm.mlir.global internal @zeros(#llvm.zero) : !llvm.array<2 x f32>
llvm.mlir.global external @count(3 : i32) : i32
llvm.func @printI64(i64)
llvm.func internal @f(%a: i64, %p: !llvm.ptr {llvm.noalias}, %x: f32, %v: vector<4xf32>) -> i64 {
  %one = llvm.mlir.constant(1 : index) : i64
  %lanes = llvm.mlir.constant(dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>) : vector<4xf32>
  %0 = llvm.add %a, %a overflow<nsw> : i64
  %1 = llvm.sdiv exact %a, %a : i64
  %2 = llvm.fadd %x, %x {fastmathFlags = #llvm.fastmath<fast>} : f32
  %3 = llvm.icmp "slt" %a, %a : i64
  %4 = llvm.fcmp "_true" %v, %lanes : vector<4xf32>
  %5 = llvm.getelementptr inbounds|nuw %p[%a, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x f32>
  %6 = llvm.load volatile %p {alignment = 4 : i64} : !llvm.ptr -> f32
  llvm.store %x, %p : f32, !llvm.ptr
  %7 = llvm.alloca %one x f32 : (i64) -> !llvm.ptr
  llvm.call @printI64(%a) : (i64) -> ()
  %8 = llvm.call_intrinsic "llvm.sqrt"(%x) : (f32) -> f32
  %9 = llvm.intr.maximum(%x, %x) : (f32, f32) -> f32
  %10 = llvm.mlir.poison : !llvm.struct<(ptr<1>, array<2 x i64>, array<2 x vector<4xf32>>)>
  %11 = llvm.insertvalue %a, %10[1, 0] : !llvm.struct<(ptr<1>, array<2 x i64>, array<2 x vector<4xf32>>)>
  %12 = llvm.extractvalue %11[2, 1] : !llvm.struct<(ptr<1>, array<2 x i64>, array<2 x vector<4xf32>>)>
  %13 = llvm.extractelement %v[%a : i64] : vector<4xf32>
  %14 = llvm.insertelement %x, %v[%a : i64] : vector<4xf32>
  %15 = llvm.trunc %a overflow<nuw> : i64 to i32
  %16 = llvm.freeze %a : i64
  %17 = llvm.select %3, %a, %a : i1, i64
  %18 = llvm.mlir.addressof @table : !llvm.ptr
  %19 = llvm.fneg %x : f32
  llvm.cond_br %3 weights([1, 2]), ^yes(%a : i64), ^no
^yes(%q: i64):
  llvm.return %q : i64
^no:
  llvm.unreachable
}
"""


def plain(text):
    """MLIR adds this default when it reads the custom form, but not the generic one."""
    return text.replace("unnamed_addr = 0 : i64, ", "")


@needs_mlir
def test_each_side_reads_what_the_other_prints():
    module = ssalab.parse(EVERY_FORM)
    theirs = [mlir_opt(EVERY_FORM, *flags) for flags in ([], ["--mlir-print-op-generic"])]
    expected, *others = as_mlir_reads(
        [EVERY_FORM, module, module.generic(), *map(ssalab.parse, theirs)]
    )
    for other in others:
        assert plain(other) == plain(expected)
    assert str(ssalab.parse(module.generic())) == str(module)
    done = subprocess.run(
        ["mlir-translate-22", "--mlir-to-llvmir"], input=str(module), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_llvm_takes_the_translation_of_every_form():
    with pytest.raises(ssalab.ArgumentError, match="no Python value"):
        ssalab.jit(ssalab.parse(EVERY_FORM), opt_level=0).f(1, 0, 1.0, None)


@needs_mlir
def test_the_jit_runs_what_mlir_lowered():
    source = """func.func @triangle(%n: i64) -> i64 {
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %m = memref.alloc() : memref<i64>
      memref.store %zero, %m[] : memref<i64>
      scf.for %i = %zero to %n step %one : i64 {
        %old = memref.load %m[] : memref<i64>
        %new = arith.addi %old, %i : i64
        memref.store %new, %m[] : memref<i64>
      }
      %sum = memref.load %m[] : memref<i64>
      memref.dealloc %m : memref<i64>
      return %sum : i64
    }"""
    lowered = mlir_opt(
        source, "--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"
    )
    assert ssalab.jit(ssalab.parse(lowered)).triangle(101) == 5050


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("%y = llvm.add %i, %i : index", "type that LLVM has"),
        ("%y = llvm.fadd %a, %a : i64", "must be a float"),
        ("%y = llvm.and %a, %a overflow<nsw> : i64", "no overflow flags"),
        ("%y = llvm.mlir.constant(1.0 : f32) : i64", "cannot be"),
        ("%y = llvm.extractvalue %s[2] : !llvm.struct<(i64, f32)>", "no member [2]"),
        ("%y = llvm.insertvalue %a, %s[1] : !llvm.struct<(i64, f32)>", "that member is f32"),
        ("%y = llvm.sitofp %a : i64 to i32", "cannot convert"),
        ('%y = llvm.icmp "less" %a, %a : i64', "one of eq"),
        ("llvm.call @g() : () -> ()", "no llvm.func @g"),
        ("%y = llvm.mlir.addressof @g : !llvm.ptr", "there is no"),
        ("%y = llvm.mlir.zero : !llvm.ptr<f32>", "no longer says"),
        ('llvm.call_intrinsic "exit"() : () -> ()', "starts with"),
        ("%y = llvm.intr.smax(%a) : (i64) -> i64", "passes 1 value"),
    ],
)
def test_mistakes(line, words):
    text = f"func.func @f(%i: index, %a: i64, %s: !llvm.struct<(i64, f32)>) {{\n{line}\nreturn\n}}"
    problem = refusal(text)
    assert words in problem.message and problem.location.line == 2


@needs_mlir
def test_an_attached_attribute_brings_out_nothing_of_the_generic_form():
    text = """
    llvm.func @f(%x: f32) -> f32 {
      %y = llvm.call @f(%x) {note} : (f32) -> f32
      %z = llvm.call_intrinsic "llvm.sqrt"(%y) {note} : (f32) -> f32
      llvm.return %z : f32
    }"""
    expected, found = as_mlir_reads([text, ssalab.parse(text)])
    assert found == expected
