"""A case is NAME.mlir, whose comments name its `pipeline`, with NAME.expected.mlir beside it."""

import re
from pathlib import Path

import pytest

import ssalab


def cases_in(folder):
    paths = sorted((Path(__file__).parent / folder).glob("*.mlir"))
    return [path for path in paths if ".expected" not in path.name]


def each_of(cases):
    return pytest.mark.parametrize("path", cases, ids=lambda path: path.stem)


def comments(path, key):
    return re.findall(rf"// {key}: (.*)", path.read_text(encoding="utf-8"))


def before_and_after(path):
    module = ssalab.parse(path.read_text(encoding="utf-8"), path.name)
    return module, ssalab.transform(module, comments(path, "pipeline"))


def expected_ir(path):
    return path.with_suffix(".expected.mlir").read_text(encoding="utf-8").strip()
