"""The meaning of arith and math, beside NumPy's, on the values where definitions tend to differ."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

import ssalab
from tests.support import assert_same_bits

FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, 3.0, 1e-7, 60000.0, math.inf, -math.inf, math.nan]
INTEGERS = [0, 1, -1, 2, -7, 5, 127, -128]
DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def function(operation, type, arity=2, result=None):
    names = ["%a", "%b", "%c"][:arity]
    text = f"""func.func @f({", ".join(f"{name}: {type}" for name in names)}) -> {result or type} {{
      %r = {operation.format(", ".join(names))}
      return %r : {result or type}
    }}"""
    return ssalab.interpret(ssalab.parse(text)).f


@pytest.mark.parametrize("type", DTYPES)
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("addf", np.add),
        ("subf", np.subtract),
        ("mulf", np.multiply),
        ("divf", np.divide),
        ("remf", np.fmod),
    ],
)
def test_float_arithmetic(type, name, reference):
    run = function(f"arith.{name} {{}} : {type}", type)
    for a, b in itertools.product(np.array(FLOATS).astype(DTYPES[type]), repeat=2):
        with np.errstate(all="ignore"):
            assert_same_bits(run(a, b), reference(a, b))


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("maximumf", -0.0, 0.0, 0.0),
        ("maximumf", 0.0, -0.0, 0.0),
        ("minimumf", 0.0, -0.0, -0.0),
        ("maximumf", 1.0, math.nan, math.nan),
        ("minimumf", math.nan, 1.0, math.nan),
        ("maxnumf", math.nan, -1.0, -1.0),
        ("minnumf", 2.0, math.nan, 2.0),
    ],
)
def test_extremes_of_zeros_and_nan(name, a, b, expected):
    assert_same_bits(function(f"arith.{name} {{}} : f64", "f64")(a, b), expected)


def as_unsigned(function):
    return lambda a, b: function(a.view(np.uint8), b.view(np.uint8)).view(np.int8)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("addi", np.add),
        ("muli", np.multiply),
        ("xori", np.bitwise_xor),
        ("minsi", np.minimum),
        ("maxui", as_unsigned(np.maximum)),
        ("divsi", lambda a, b: np.trunc(a / b).astype(np.int8)),
        ("ceildivsi", lambda a, b: np.ceil(a / b).astype(np.int8)),
        ("floordivsi", np.floor_divide),
        ("remsi", np.fmod),
        ("divui", as_unsigned(np.floor_divide)),
        ("remui", as_unsigned(np.mod)),
    ],
)
def test_integer_arithmetic(name, reference):
    run = function(f"arith.{name} {{}} : i8", "i8")
    for a, b in itertools.product(np.int8(INTEGERS), repeat=2):
        overflows = (a, b) == (-128, -1) and "divsi" in name
        if overflows or (b == 0 and ("div" in name or "rem" in name)):
            with pytest.raises(ssalab.RunError, match="overflows" if overflows else "by zero"):
                run(a, b)
        else:
            with np.errstate(all="ignore"):
                assert_same_bits(run(a, b), reference(a, b))


def test_true_is_minus_one_to_a_signed_operation():
    assert function("arith.cmpi slt, {} : i1", "i1")(True, False)
    assert function("arith.extsi {} : i1 to i8", "i1", 1, "i8")(True) == -1
    assert function("arith.extui {} : i1 to i8", "i1", 1, "i8")(True) == 1


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        ("olt", "100"),
        ("ult", "101"),
        ("one", "100"),
        ("ueq", "011"),
        ("ord", "110"),
        ("uno", "001"),
    ],
)
def test_float_comparisons(predicate, expected):
    run = function(f"arith.cmpf {predicate}, {{}} : f32", "f32", result="i1")
    assert "".join(str(int(run(a, 2.0))) for a in (1.0, 2.0, math.nan)) == expected


@pytest.mark.parametrize(
    ("operation", "type", "result", "arguments"),
    [
        ("arith.shli {} : i8", "i8", None, (1, 8)),
        ("arith.shrsi {} : i8", "i8", None, (1, -1)),
        ("arith.addi {} overflow<nsw> : i8", "i8", None, (127, 1)),
        ("arith.subi {} overflow<nuw> : i8", "i8", None, (0, 1)),
        ("arith.divsi {} exact : i8", "i8", None, (7, 2)),
        ("arith.fptosi {} : f32 to i8", "f32", "i8", (128.0,)),
        ("arith.fptoui {} : f32 to i8", "f32", "i8", (-1.0,)),
        ("arith.fptosi {} : f32 to i8", "f32", "i8", (math.nan,)),
    ],
)
def test_poison_is_reported_when_it_is_returned(operation, type, result, arguments):
    with pytest.raises(ssalab.RunError, match=r"(?s)3:7: error: the poison .* returned.*line 2"):
        function(operation, type, len(arguments), result)(*arguments)


def test_fma_rounds_once():
    # (1 + e)(1 - e) - 1 is -e * e, which a rounded product would lose.
    assert function("math.fma {} : f64", "f64", 3)(1 + 2**-30, 1 - 2**-30, -1.0) == -(2**-60)


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        ("round", 2.5, 3.0),
        ("round", -0.2, -0.0),
        ("round", 0.49999999999999994, 0.0),
        ("roundeven", 2.5, 2.0),
        ("log", 0.0, -math.inf),
        ("sqrt", -1.0, math.nan),
        ("exp", 1000.0, math.inf),
        ("rsqrt", -0.0, -math.inf),
        ("ceil", -0.5, -0.0),
    ],
)
def test_math_at_its_edges(name, argument, expected):
    assert_same_bits(function(f"math.{name} {{}} : f64", "f64", 1)(argument), expected)
