"""Each NAME.mlir in scalar_cases/ has the IR that it should become in NAME.expected.mlir.

Comments at its top give the `pipeline`, each `remark` to expect, and Python expressions that must
be true (`holds`) of its functions, both before and after, on the interpreter and on the JIT.
"""

import re
from math import inf, isnan, nan

import numpy as np

import ssalab
from tests.passes.cases import before_and_after, cases_in, comments, each_of, expected_ir
from tests.support import mlir_opt, needs_mlir

CASES = cases_in("scalar_cases")
each_case = each_of(CASES)
HELPERS = {"np": np, "inf": inf, "nan": nan, "isnan": isnan}
HELPERS["ints"] = lambda *numbers: np.array(numbers, np.int32)


@each_case
def test_it_becomes_the_expected_ir_with_the_expected_remarks(path):
    _, after = before_and_after(path)
    assert str(after) == expected_ir(path)
    said = [f"{remark.message} ({remark.help})" for remark in after.remarks]
    wanted = comments(path, "remark")
    assert len(said) == len(wanted), said
    for words, remark in zip(wanted, said, strict=True):
        assert re.search(words, remark)


@each_case
def test_it_runs_the_same_before_and_after(path):
    before, after = before_and_after(path)
    claims = comments(path, "holds")
    assert claims
    bounded = ssalab.interpret(after, max_operations=100_000)
    for program in (ssalab.interpret(before), bounded, ssalab.jit(after, opt_level=0)):
        for claim in claims:
            assert eval(claim, HELPERS | vars(program)), claim


@needs_mlir
def test_mlir_accepts_every_expected_file():
    texts = map(expected_ir, CASES)
    assert mlir_opt("\n// -----\n".join(texts), "--split-input-file").count("func.func") >= len(
        CASES
    )
