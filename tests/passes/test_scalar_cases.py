"""Each NAME.mlir in scalar_cases/ has the IR that it should become in NAME.expected.mlir.

Comments at its top give the `pipeline`, each `remark` to expect, and Python expressions that must
be true (`holds`) of its functions, both before and after, on the interpreter and on the JIT.
"""

import re
from math import inf, isnan, nan
from pathlib import Path

import numpy as np
import pytest

import ssalab
from tests.support import mlir_opt, needs_mlir

FOLDER = Path(__file__).parent / "scalar_cases"
CASES = [path for path in sorted(FOLDER.glob("*.mlir")) if ".expected" not in path.name]
each_case = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
HELPERS = {"np": np, "inf": inf, "nan": nan, "isnan": isnan}
HELPERS["ints"] = lambda *numbers: np.array(numbers, np.int32)


def comments(path, key):
    return re.findall(rf"^// {key}: (.*)$", path.read_text(encoding="utf-8"), re.MULTILINE)


def before_and_after(path):
    module = ssalab.parse(path.read_text(encoding="utf-8"), path.name)
    return module, ssalab.transform(module, comments(path, "pipeline"))


@each_case
def test_it_becomes_the_expected_ir_with_the_expected_remarks(path):
    _, after = before_and_after(path)
    expected = path.with_suffix(".expected.mlir").read_text(encoding="utf-8")
    assert str(after).strip() == expected.strip()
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
    texts = [path.read_text(encoding="utf-8") for path in FOLDER.glob("*.expected.mlir")]
    assert mlir_opt("\n// -----\n".join(texts), "--split-input-file").count("func.func") >= len(
        CASES
    )
