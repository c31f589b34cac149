"""Each NAME.mlir becomes NAME.expected.mlir by the pipeline on its first line."""

from pathlib import Path

import numpy as np
import pytest

import ssalab

X = np.array([-5, -2, -8, -1, -7, -3, -9, -4, -6, -12, -10], np.float32)
# What @f(X, -4.5) returns, and what it leaves in X.
OUTCOMES = {
    "sum_and_maximum": ((X.sum() - 4.5, -1), X),
    "scalable_if": (None, np.minimum(X, -4.5)),
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_the_ir_and_what_it_does(name):
    text, expected = (
        Path(__file__).with_name(name + suffix).read_text(encoding="utf-8")
        for suffix in (".mlir", ".expected.mlir")
    )
    before = ssalab.parse(text)
    after = ssalab.transform(before, text.splitlines()[0].removeprefix("// "))
    assert str(after).strip() == expected.strip()
    result, left = OUTCOMES[name]
    for module in (before, after):
        for engine in (ssalab.interpret, ssalab.jit, ssalab.sve):
            x = X.copy()
            assert engine(module, vscale=2).f(x, -4.5) == result and list(x) == list(left)
