"""Each case names a pipeline and what it prints, and has the expected IR beside it."""

import re
from pathlib import Path

import pytest

import ssalab
from tests.support import printed_by

CASES = sorted(
    path for path in (Path(__file__).parent / "parallel_cases").iterdir() if len(path.suffixes) == 1
)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    text = path.read_text(encoding="utf-8")
    header = dict(re.findall(r"// (\w+): (.*)", text))
    before = ssalab.parse(text)
    after = ssalab.transform(before, header["pipeline"])
    assert f"{after}\n" == path.with_suffix(".expected.mlir").read_text(encoding="utf-8")
    for module in (before, after):
        assert printed_by(ssalab.interpret(module).main) == header["prints"].split()
