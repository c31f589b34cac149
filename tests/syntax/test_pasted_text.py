"""Text as editors save it, web pages mangle it and old posts spell it."""

import pytest

import ssalab
from tests.support import as_mlir_reads, needs_mlir, refusal

CLEAN = """func.func @main() -> i32 {
  %two = arith.constant 2 : i32
  vector.print str "two"
  return %two : i32
}
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " // a comment\r"),
        CLEAN.replace("  ", "\t").rstrip(),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("  ", "\u200b"),
        "// Grüße, 世界\n" + CLEAN,
        f"```mlir\n{CLEAN}```\n",
        f"~~~\n{CLEAN}~~~\n",
    ],
)
def test_harmless_differences_change_nothing(text):
    assert str(ssalab.parse(text)) == str(ssalab.parse(CLEAN))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CLEAN.replace('"two"', "\u201ctwo\u201d"), 3, "curly quote"),
        (CLEAN.replace("  return", "  ...\n  return"), 4, "ellipsis"),
        (CLEAN.replace("  return", "  \u2026\n  return"), 4, "ellipsis"),
        (CLEAN.replace("()", "(...)"), 1, "ellipsis"),
        (CLEAN.replace("->", "\u2192"), 1, "arrow"),
        (CLEAN.replace(" 2 ", " \u22122 "), 2, "dash"),
        (CLEAN.replace("i32\n", "i32;\n"), 2, "semicolon"),
        (CLEAN.replace('two"', "two"), 3, "never closed"),
        ("\x1b[1m" + CLEAN, 1, "colour code"),
        ("# a comment\n" + CLEAN, 1, "//"),
        (CLEAN.rstrip("}\n"), 4, "must close"),
        ("%%mlir two\n" + CLEAN, 1, "notebook cell"),
        ("$ mlir-opt two.mlir\n" + CLEAN, 1, "shell command"),
        (CLEAN + "two.mlir:2:3: error: unknown\n", 6, "a tool's message"),
        ("".join(f"{n} | {line}" for n, line in enumerate(CLEAN.splitlines(True))), 1, "numbered"),
        (CLEAN.replace("  return", "+ return"), 4, "diff"),
        (CLEAN.replace("->", "-&gt;"), 1, "HTML"),
        ("define i32 @main() {\n  ret i32 2\n}", 1, "LLVM IR"),
        (CLEAN.replace("-> i32", "-> vector<vscale x 4 x i32>"), 1, "vector<[4]x"),
        (f"{CLEAN}// -----\n{CLEAN}", 7, "--split-input-file"),
    ],
)
def test_a_stray_is_named_as_the_cause(text, line, cause):
    problem = refusal(text)
    assert problem.location.line == line
    assert cause in problem.message + problem.help


def in_function(body):
    arguments = "%x: f32, %n: index, %m: memref<?xf32>, %t: tensor<?xf32>"
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}"


@needs_mlir
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%y = arith.maxf %x, %x : f32", "%y = arith.maximumf %x, %x : f32"),
        ("%y = addf %x, %x : f32", "%y = arith.addf %x, %x : f32"),
        ("%y = std.muli %n, %n : index", "%y = arith.muli %n, %n : index"),
        ("%y = dim %m, %n : memref<?xf32>", "%y = memref.dim %m, %n : memref<?xf32>"),
        ("%y = dim %t, %n : tensor<?xf32>", "%y = tensor.dim %t, %n : tensor<?xf32>"),
        ("%y = alloca(%n) : memref<?xf32>", "%y = memref.alloca(%n) : memref<?xf32>"),
        (
            "%y = tensor_load %m : memref<?xf32>",
            "%y = bufferization.to_tensor %m : memref<?xf32> to tensor<?xf32>",
        ),
        (
            "%y = tensor_from_elements %x, %x : tensor<2xf32>",
            "%y = tensor.from_elements %x, %x : tensor<2xf32>",
        ),
        (
            "%y = linalg.init_tensor [%n, 3] : tensor<?x3xf32>",
            "%y = tensor.empty(%n) : tensor<?x3xf32>",
        ),
        ("%y = ub.poison : vector<2x[3x4]xf32>", "%y = ub.poison : vector<2x[3]x[4]xf32>"),
        (
            "scf.parallel (%i) = (%n) to (%n) step (%n) {\nscf.yield\n}",
            "scf.parallel (%i) = (%n) to (%n) step (%n) {\nscf.reduce\n}",
        ),
        (
            '%y = "memref.alloc"(%n) {operand_segment_sizes = dense<[1, 0]> : vector<2xi32>}'
            " : (index) -> memref<?xf32>",
            "%y = memref.alloc(%n) : memref<?xf32>",
        ),
    ],
)
def test_an_old_spelling_means_todays(old, new):
    module = ssalab.parse(in_function(old))
    assert "MLIR 22 writes" in module.notes[0].message
    assert as_mlir_reads([module]) == as_mlir_reads([in_function(new)])
    assert ssalab.parse(in_function(new)).notes == ()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%y = math.sinh %x : f32", "math.sinh is real MLIR, but outside ssalab"),
        ('%y = "tosa.abs"(%t) : (tensor<?xf32>) -> tensor<?xf32>', "tosa.abs is outside ssalab"),
        ("toy.print %t : tensor<?xf32>", "toy.print is outside ssalab"),
        ("%y = ub.poison : complex<f32>", "complex is outside ssalab"),
        ("%y = ub.poison : i128", "i128 is outside ssalab"),
        ("%y = ub.poison : memref<2xmemref<f32>>", "outside ssalab"),
        ("%y = arith.adf %x, %x : f32", "did you mean arith.addf?"),
        ("%y = airth.addf %x, %x : f32", "did you mean arith.addf?"),
        ("%y = ub.poison : memerf<f32>", "did you mean memref?"),
    ],
)
def test_the_unknown_is_told_from_the_misspelt(body, words):
    assert words in str(refusal(in_function(body)))
