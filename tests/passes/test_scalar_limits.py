"""The clean-up passes on programs that are very long, or that would become so."""

import pytest

import ssalab

SUM = """
func.func @f() -> index {{
  %c0 = arith.constant 0 : index
  %sum = affine.for %i = 0 to {trips} iter_args(%acc = %c0) -> (index) {{
    %next = arith.addi %acc, %i : index
    affine.yield %next : index
  }}
  return %sum : index
}}"""


@pytest.mark.parametrize("factor", [-1, 10**9])
def test_unrolling_stops_at_its_limit(factor):
    module = ssalab.parse(SUM.format(trips=2**63 - 1))
    after = ssalab.transform(module, f"affine-loop-unroll{{unroll-factor={factor}}}")
    assert str(after) == str(module)
    assert "limit of 100,000" in after.remarks[0].message


def test_complete_unrolling_lets_a_loop_fold_away():
    module = ssalab.parse(SUM.format(trips=5))
    after = ssalab.transform(module, "affine-loop-unroll{unroll-factor=-1},canonicalize")
    constant, _ = after.function("f").body.ops
    assert ssalab.constant_value(constant.result) == 10


def test_a_factor_of_zero_is_refused():
    with pytest.raises(ssalab.PassError, match="at least 1"):
        ssalab.transform(ssalab.parse(SUM.format(trips=5)), "affine-loop-unroll{unroll-factor=0}")


def test_a_chain_of_five_thousand_blocks_becomes_one():
    step = """^b{0}:
      %old{0} = memref.load %cell[] : memref<i32>
      %new{0} = arith.addi %old{0}, %x : i32
      memref.store %new{0}, %cell[] : memref<i32>
      cf.br ^b{1}
    """
    module = ssalab.parse(f"""
    func.func @f(%x: i32) -> i32 {{
      %cell = memref.alloca() : memref<i32>
      memref.store %x, %cell[] : memref<i32>
      cf.br ^b0
      {"".join(step.format(at, at + 1) for at in range(5000))}
    ^b5000:
      %result = memref.load %cell[] : memref<i32>
      return %result : i32
    }}""")
    after = ssalab.transform(module, "mem2reg,cse,canonicalize")
    assert len(after.function("f").regions[0].blocks) == 1
    assert "memref" not in str(after)
    assert ssalab.interpret(after).f(2) == 10_002


def test_composing_maps_does_not_double_them_for_ever():
    map = "affine_map<(d0) -> (d0 floordiv 2 + d0 mod 3 + 40)>"
    lines = "".join(f"%j{at + 1} = affine.apply {map}(%j{at})\n" for at in range(60))
    module = ssalab.parse(f"func.func @f(%j0: index) -> index {{\n{lines}return %j60 : index\n}}")
    after = ssalab.transform(module, "canonicalize")
    expected = 1000
    for _ in range(60):
        expected = expected // 2 + expected % 3 + 40
    assert len(str(after)) < 3 * len(str(module))
    assert ssalab.interpret(after).f(1000) == expected


def test_a_loop_that_may_never_end_is_not_dead():
    module = ssalab.parse("""
    func.func @f(%go_on: i1) {
      scf.while : () -> () { scf.condition(%go_on) } do { scf.yield }
      return
    }""")
    assert "scf.while" in str(ssalab.transform(module, "canonicalize,cse"))


def test_a_branch_on_poison_is_not_moved_out_of_an_empty_loop():
    module = ssalab.parse("""
    func.func @f(%n: index) {
      %unknown = ub.poison : i1
      affine.for %i = 0 to %n {
        %r = scf.if %unknown -> (index) { scf.yield %n : index } else { scf.yield %n : index }
        vector.print %r : index
      }
      return
    }""")
    assert ssalab.interpret(ssalab.transform(module, "loop-invariant-code-motion")).f(0) is None
