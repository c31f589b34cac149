"""What many tests need: the shared programs, MLIR 22 as a judge, and ways to compare runs."""

import contextlib
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ssalab

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
SEPARATOR = "// -----\n"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the folder ../shared")


def needs_program(name):
    return pytest.mark.skipif(shutil.which(name) is None, reason=f"needs {name}")


needs_mlir = needs_program("mlir-opt-22")


def shared_files(pattern):
    """Parameters for each shared file that matches. Without the folder, pytest skips the test."""
    return [pytest.param(path, id=path.stem) for path in sorted(SHARED.glob(pattern))]


def pieces(path):
    return path.read_text(encoding="utf-8").split(SEPARATOR)


def mlir_opt(text, *flags):
    """What mlir-opt-22 prints for `text`. The test fails if it refuses."""
    done = subprocess.run(["mlir-opt-22", *flags], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_mlir_reads(texts):
    """Each text in MLIR's own generic form, where equal programs have equal text."""
    flags = ("--split-input-file", "--mlir-print-op-generic", "--mlir-print-local-scope")
    printed = mlir_opt(f"\n{SEPARATOR}".join(map(str, texts)), *flags)
    return [piece.strip() for piece in printed.split(SEPARATOR)]


def output_lines(text):
    """Printed output, without trailing spaces or addresses."""
    return [re.sub("0x[0-9a-f]+", "0xADDR", line.rstrip()) for line in text.strip().splitlines()]


def printed_by(function, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        function(*arguments)
    return output_lines(output.getvalue())


def assert_same_bits(found, expected):
    """Equal in type and value, where -0.0 is not 0.0 and any NaN is any other."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert repr(found.tolist()) == repr(expected.tolist())


def refusal(text):
    """The diagnostic that `text` is refused with."""
    with pytest.raises(ssalab.Error) as caught:
        ssalab.parse(text)
    return caught.value.diagnostic
