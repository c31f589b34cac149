import pickle
import re

import ssalab
from ssalab.syntax.printer import to_lines
from tests.support import as_mlir_reads, needs_mlir

NAMED = """module {
  func.func @f(%xs: memref<4xf32>, %c: i1) -> f32 {
    %tenth = arith.constant 0.1 : f32
    %r:2 = affine.for %i = 0 to 4 iter_args(%a = %tenth, %b = %tenth) -> (f32, f32) {
      %x = affine.load %xs[-%i + 3] : memref<4xf32>
      affine.yield %b, %x : f32, f32
    }
    affine.for %i = 0 to 4 step 2 {
      %x = arith.negf %r#1 : f32
    }
    cf.br ^define
  ^use:
    return %late : f32
  ^define:
    %late = arith.addf %r#0, %tenth fastmath<nnan> : f32
    cf.br ^use
  }
}"""


def test_names_and_layout_are_kept():
    module = ssalab.parse(NAMED)
    assert str(module) == str(module.clone()) == str(pickle.loads(pickle.dumps(module))) == NAMED
    assert str(ssalab.parse(module.generic())) == NAMED


def test_a_copy_shares_no_value_with_its_original():
    module = ssalab.parse(NAMED)
    copy = module.clone()
    assert all(copy.contains(value) for op in copy.walk() for value in op.operands)
    assert all(
        module.contains(user) for op in module.walk() for v in op.results for user in v.users
    )


@needs_mlir
def test_clashing_and_illegal_names_are_repaired():
    module = ssalab.parse(NAMED)
    for position, op in enumerate(module.walk()):
        for result in op.results:
            result.name = ["xs", "r#1", "a b", "0", "é"][position % 5]
    assert as_mlir_reads([module]) == as_mlir_reads([NAMED])


@needs_mlir
def test_awkward_strings_survive():
    text = r'func.func @"<script>\22\\ é"() { vector.print str "a\0A\00\22" return }'
    module = ssalab.parse(text)
    assert module.functions[0].sym_name == '<script>"\\ é'
    assert as_mlir_reads([module]) == as_mlir_reads([text])


def test_each_line_knows_its_operation():
    module = ssalab.parse(NAMED)
    lines = to_lines(module)
    assert [text for text, _ in lines] == NAMED.splitlines()
    for number, (text, owner) in enumerate(lines, 1):
        assert owner.location.line == number if re.search(r"\w", text) else owner is None
