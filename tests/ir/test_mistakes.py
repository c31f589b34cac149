"""Each mistake is refused at the line marked `// here`, with its cause or its repair."""

import pytest

from tests.support import refusal

HEAD = "func.func @f(%x: f32, %k: i32, %n: index, %c: i1, %m: memref<4xf32>) {\n"
LOOP = "scf.for %i = %n to %n step %n"
CARRYING = f"%r = {LOOP} iter_args(%acc = %x) -> (f32) {{"
MISTAKES = {
    "assign twice": ("%y = arith.negf %x : f32\n%y = arith.negf %y : f32 // here", "new name"),
    "assign to an argument": ("%x = arith.negf %x : f32 // here", "cannot be assigned"),
    "assign to an iter_arg": (f"{CARRYING}\n%acc = arith.negf %acc : f32 // here\n}}", "yield it"),
    "assign in an if": ("scf.if %c {\n%x = arith.negf %x : f32 // here\n}", "scf.if a result"),
    "own definition": ("%y = arith.negf %y : f32 // here", "its own definition"),
    "store into a tensor": (
        "%t = tensor.empty() : tensor<4xf32>\nmemref.store %x, %t[%n] : tensor<4xf32> // here",
        "tensor.insert",
    ),
    "an index only for the dynamic size": (
        "%t = tensor.generate %n { // here\n^bb0(%i: index):\ntensor.yield %x : f32\n"
        "} : tensor<?x3xf32>",
        "every dimension",
    ),
    "a type after each value": (
        "cf.br ^b(%x : f32, %k : i32) // here\n^b(%y: f32, %j: i32):",
        "%a, %b",
    ),
    "a type after false": ("%no = arith.constant false : i1 // here", "take no type"),
    "no type after a yield": (
        f"{CARRYING}\nscf.yield %acc // here\n}}",
        "scf.yield %values : TYPE",
    ),
    "no result type for linalg": (
        "%t = tensor.empty() : tensor<4xf32>\n"
        "%u = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) // here",
        "-> tensor",
    ),
    "a tensor as a number": (
        "%t = tensor.empty() : tensor<f32>\n%y = arith.subf %x, %t : f32 // here",
        "tensor.extract %t",
    ),
    "a while's first region used in its second": (
        "scf.while (%i = %n) : (index) -> () {\nscf.condition(%c)\n} do {\n"
        "scf.yield %i : index // here\n}",
        "through scf.condition",
    ),
    "no label after do": (
        "%r = scf.while (%i = %n) : (index) -> index { // here\nscf.condition(%c) %i : index\n"
        "} do {\nscf.yield %n : index\n}",
        "^body(%next0: index):",
    ),
    "a sum as an affine subscript": (
        "affine.for %i = 0 to 3 {\n%j = arith.addi %i, %n : index\n"
        "%y = affine.load %m[%j] : memref<4xf32> // here\n}",
        "[%i + 1]",
    ),
    "the number that stands for a value": (
        "%t = tensor.empty() : tensor<4xf32>\n"
        f"%u = tensor.extract_slice %t[0] [1] [{-(2**63)}] : tensor<4xf32> to tensor<f32> // here",
        "cannot hold",
    ),
    "copy a value": ("%y = %x // here", "cannot be copied"),
    "bare number": ("%y = arith.addf %x, 1.0 : f32 // here", "arith.constant 1.0 : f32"),
    "number as a bound": ("scf.for %i = 0 to %n step %n { // here\n}", "arith.constant"),
    "number as a subscript": ("%y = memref.load %m[0] : memref<4xf32> // here", "arith.constant"),
    "index after its loop": (
        f"{LOOP} {{\n}}\nvector.print %i : index // here",
        "only during a trip",
    ),
    "iter_arg after its loop": (
        f"{CARRYING}\nscf.yield %acc : f32\n}}\nvector.print %acc : f32 // here",
        "loop's result %r",
    ),
    "result inside its loop": (f"{CARRYING}\nscf.yield %r : f32 // here\n}}", "iter_args"),
    "then value in the else": (
        "scf.if %c {\n%y = arith.negf %x : f32\n} else {\nvector.print %y : f32 // here\n}",
        "defined in another",
    ),
    "out of an if in a loop": (
        f"{LOOP} {{\nscf.if %c {{\n%y = arith.negf %x : f32\n}}\n}}\nvector.print %y : f32 // here",
        "through the scf.for",
    ),
    "name reused later": (
        f"{LOOP} {{\n%y = arith.negf %x : f32\n}}\nvector.print %y : f32 // here\n"
        f"{LOOP} {{\n%y = arith.negf %x : f32\n}}",
        "line 3",
    ),
    "yield without iter_args": (f"{LOOP} {{\nscf.yield %x : f32 // here\n}}", "add iter_args"),
    "yield the wrong type": (f"{CARRYING}\nscf.yield %k : i32 // here\n}}", "arith.sitofp"),
    "the other dialect's yield": (f"{LOOP} {{\naffine.yield // here\n}}", "scf.yield"),
    "yield from a function": ("scf.yield // here\n}\nfunc.func @g() {", "func.return"),
    "name a loop without results": (f"%r = {LOOP} {{ // here\n}}", "iter_args"),
    "one name for two results": (
        f"%r = {LOOP} iter_args(%a = %x, %b = %x) -> (f32, f32) {{ // here\n"
        "scf.yield %a, %b : f32, f32\n}",
        "%r:2",
    ),
    "break": (f"{LOOP} {{\nbreak // here\n}}", "scf.while"),
    "scf.break": (f"{LOOP} {{\nscf.break // here\n}}", "scf.while"),
    "a dump of broken IR": (
        "vector.print <<UNKNOWN SSA VALUE>> : f32 // here",
        "outside its region",
    ),
    "a removed operation": ("%v = vector.splat %x : vector<4xf32> // here", "vector.broadcast"),
    "integer add on floats": ("%y = arith.addi %x, %x : f32 // here", "arith.addf"),
    "integer as a condition": ("scf.if %k { // here\n}", "arith.cmpi"),
    "integer literal for a float": ("%y = arith.constant 1 : f32 // here", "1.0"),
    "infinity": ("%y = arith.constant -inf : f32 // here", "0xFF800000"),
    "memref as a number": ("%y = arith.addf %m, %x : f32 // here", "memref.load"),
    "store the wrong type": ("memref.store %k, %m[%n] : memref<4xf32> // here", "holds f32"),
    "too many subscripts": ("%y = memref.load %m[%n, %n] : memref<4xf32> // here", "1 dimension"),
    "widen with truncf": ("%y = arith.truncf %x : f32 to f64 // here", "arith.extf"),
    "missing type": ("%y = arith.negf %x // here", "arith.negf %operand : TYPE"),
    "misspelt value": ("%total = arith.negf %x : f32\nvector.print %totl : f32 // here", "%total"),
    "C's name for a type": ("%y = arith.negf %x : float // here", "f32"),
    "return a value from nothing": ("return %x : f32 // here\n}\nfunc.func @g() {", "-> f32"),
    "code after return": ("return\nvector.print %x : f32 // here", "could never run"),
    "branch without a value": ("cf.br ^next // here\n^next(%y: f32):", "^next takes 1"),
    "call a stranger": ("call @g(%x) : (f32) -> () // here", "func.func private @g(f32)"),
    "scf index in affine": (
        f"{LOOP} {{\n%y = affine.load %m[%i] : memref<4xf32> // here\n}}",
        "memref.load",
    ),
    "loop index as a symbol": (
        "affine.for %i = 0 to 4 {\naffine.for %j = 0 to %i { // here\n}\n}",
        "affine_map<(d0) -> (d0)>(%i)",
    ),
    "index as its own bound": ("affine.for %i = 0 to %i { // here\n}", "outside the affine.for"),
    "product of dimensions": ("%y = affine.load %m[%n * %n] : memref<4xf32> // here", "not affine"),
    "subtraction without spaces": ("%y = affine.load %m[%n-1] : memref<4xf32> // here", "%n - 1"),
    "another function's value": (
        "return\n}\nfunc.func @g() {\nvector.print %x : f32 // here",
        "argument",
    ),
}


@pytest.mark.parametrize(("body", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_located_and_explained(body, words):
    problem = refusal(f"{HEAD}{body}\nreturn\n}}")
    assert "// here" in problem.location.line_text
    assert words in f"{problem.message} {problem.note} {problem.help}"


@pytest.mark.parametrize(
    "fragment",
    ["%y = arith.addf %a, %b : f32", "%y = arith.constant 1 : i32\nreturn %y : i32"],
)
def test_a_fragment_is_told_to_get_a_function(fragment):
    assert "func.func @example" in refusal(fragment).help


def test_the_carets_stand_under_the_use():
    problem = refusal(f"{HEAD}\tvector.print %missing : f32\nreturn\n}}")
    first, code, carets, *_ = str(problem).splitlines()
    assert first == "<input>:2:15: error: %missing is never defined"
    assert code.index("%missing") == carets.index("^")
    assert carets.count("^") == len("%missing")
