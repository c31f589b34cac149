import math

import ml_dtypes
import numpy as np
import pytest

from ssalab.ir import numbers
from ssalab.ir.types import bf16, f16, f32

NUMPY = {f16: np.float16, bf16: ml_dtypes.bfloat16, f32: np.float32}


@pytest.mark.parametrize("type", NUMPY)
def test_rounding_agrees_with_numpy(type):
    # From f32 bit patterns, so that ml_dtypes, which converts through f32, rounds only once.
    bits = np.random.default_rng(0).integers(0, 2**32, 4000, dtype=np.uint32)
    bits[::2] &= 0xFFFFF000  # Many of these are ties.
    edges = [65519.9, 65520, 2**-25, 2**-24, -(2**-26), 3.4e38, math.inf, -0.0]
    with np.errstate(all="ignore"):
        values = np.concatenate([bits.view(np.float32), np.float32(edges)])
        expected = values.astype(NUMPY[type]).astype(float).tolist()
    assert repr([numbers.round_to(type, value) for value in values.tolist()]) == repr(expected)


def test_a_large_integer_is_rounded_once():
    # Through f64 the final 1 is lost, and what is left is a tie that rounds down.
    assert numbers.round_to(f32, 2**60 + 2**36 + 1) == 2**60 + 2**37


@pytest.mark.parametrize("type", [f16, bf16])
def test_printed_floats_read_back(type):
    values = (numbers.float_from_bits(bits, type) for bits in range(0, 2**16, 37))
    for value in filter(math.isfinite, values):
        text = numbers.shortest_decimal(value, type)
        assert "." in text
        assert numbers.round_to(type, float(text)) == value
