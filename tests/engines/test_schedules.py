import numpy as np
import pytest

import ssalab
from ssalab.engines.interpreter import OperationLimitError
from tests.parallel_programs import SCHEDULES, region


def loop(body, inits="", ending="", results="", upper=4):
    """@f(%m, %other) runs `body`, which starts on line 5, for each %i."""
    return ssalab.parse(f"""func.func @f(%m: memref<?xindex>, %other: memref<?xindex>) {results} {{
      %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index
      %c9 = arith.constant 9 : index %n = arith.constant {upper} : index
      {"%r =" if inits else ""} scf.parallel (%i) = (%c0) to (%n) step (%c1) {inits} {results} {{
        {body}
        {ending}
      }}
      return {"%r : index" if inits else ""}
    }}""")


# a * 10 + b writes down the order in which it was applied.
DIGITS = region(
    "index",
    "%ten = arith.constant 10 : index",
    "%shifted = arith.muli %a, %ten : index",
    "%c = arith.addi %shifted, %b : index",
)


def digits(**options):
    module = loop("", "init (%c9)", f"scf.reduce(%i : index) {DIGITS}", "-> index", upper=5)
    function = ssalab.interpret(module, **options).f
    return [function(np.zeros(1, np.int64), np.zeros(1, np.int64)) for _ in range(2)]


def test_each_schedule_has_its_order():
    assert digits()[0] == 901234
    assert digits(schedule="reversed")[0] == 943210
    assert digits(schedule="tree")[0] == 9 * 10 + ((1 * 10 + 23) * 10 + 4)


def test_a_shuffle_is_a_permutation_that_its_seed_decides():
    runs = [digits(schedule="shuffled", seed=seed) for seed in range(6)]
    assert all(first == second and sorted(str(first)) == list("012349") for first, second in runs)
    assert len({first for first, _ in runs}) > 3


@pytest.mark.parametrize("options", [{"schedule": "shufle"}, {"schedule": 3}, {"seed": "x"}])
def test_bad_options(options):
    with pytest.raises(ssalab.ArgumentError):
        ssalab.interpret(loop(""), **options)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_huge_loop_stops_at_the_operation_limit(schedule):
    function = ssalab.interpret(loop("", upper=2**62), schedule=schedule, max_operations=500).f
    with pytest.raises(OperationLimitError):
        function(np.zeros(1, np.int64), np.zeros(1, np.int64))


SHIFT = """%j = arith.addi %i, %c1 : index
           %x = memref.load %other[%j] : memref<?xindex>
           memref.store %x, %m[%i] : memref<?xindex>"""


def test_a_race_names_both_iterations_and_both_lines():
    m = np.arange(5)
    with pytest.raises(ssalab.RunError) as caught:
        ssalab.interpret(loop(SHIFT)).f(m, m)
    assert caught.value.diagnostic.message == (
        "data race: iteration (%i = 0) reads %other[1] on line 6, "
        "and iteration (%i = 1) writes %m[1] on line 7"
    )
    assert caught.value.diagnostic.location.line == 7


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_races_depend_on_the_memory_and_not_on_the_schedule(schedule):
    function, m = ssalab.interpret(loop(SHIFT), schedule=schedule).f, np.arange(9)
    with pytest.raises(ssalab.RunError, match="data race"):
        function(m[1:], m[1:])
    m = np.arange(9)
    function(m, m[3:])
    assert list(m[:4]) == [4, 5, 6, 7]


def test_two_atomic_updates_do_not_race_but_one_races_with_a_load():
    text = """func.func @f(%m: memref<i32>, %x: i32) {
      affine.parallel (%i, %j) = (0, 0) to (2, 3) {
        %old = memref.atomic_rmw addi %x, %m[] : (i32, memref<i32>) -> i32
        // LOAD
      }
      return
    }"""
    cell = np.zeros((), np.int32)
    ssalab.interpret(ssalab.parse(text)).f(cell, 7)
    assert cell == 42
    racy = ssalab.parse(text.replace("// LOAD", "%y = memref.load %m[] : memref<i32>"))
    with pytest.raises(ssalab.RunError, match=r"data race: iteration \(%i = 0, %j = 0\)"):
        ssalab.interpret(racy).f(cell, 7)


def test_scratch_memory_of_one_iteration_and_loops_in_turn_do_not_race():
    inner = (
        "scf.parallel (%j) = (%c0) to (%n) step (%c1) { memref.store %j, %s[%j] : memref<4xindex> }"
    )
    module = loop(f"%s = memref.alloca() : memref<4xindex> {inner} {inner}")
    assert ssalab.interpret(module).f.counts(np.arange(1), np.arange(1)).stores == 32


def test_an_outer_loop_sees_the_stores_of_an_inner_one():
    inner = (
        "scf.parallel (%j) = (%c0) to (%n) step (%c1) { memref.store %i, %m[%j] : memref<?xindex> }"
    )
    with pytest.raises(ssalab.RunError, match=r"\(%i = 0\) writes %m\[0\].*\(%i = 1\) writes"):
        ssalab.interpret(loop(inner)).f(np.arange(4), np.arange(4))
