"""Every arith and math operation, on awkward numbers, against the interpreter."""

import itertools
import math

import numpy as np
import pytest

import ssalab
from ssalab.dialects import math as math_dialect
from ssalab.dialects.arith import casts, comparisons, floats, integers
from ssalab.engines.arguments import dtype_of
from ssalab.ir import numbers
from ssalab.ir.types import SCALARS, FloatType
from tests.support import assert_same_bits

FLOATS = ("f16", "bf16", "f32", "f64")
INTEGERS = ("i1", "i5", "i8", "i32", "i64", "index")
LIBRARY = ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "erf", "powf")
LIBRARY += ("sin", "cos", "tan", "tanh", "atan", "atan2")


def samples(name, many=False):
    type = SCALARS[name]
    if not isinstance(type, FloatType):
        top = 2 ** (type.width - 1)
        # The last few are just off a tie between two bf16 or two f16, by a bit that f64 lacks.
        ties = [2**60 + 2**52 + 1, -(2**60 + 2**52 + 1), 2**62 + 3 * 2**54 - 1, 2049, 65519]
        chosen = [0, 1, -1, 2, -2, 3, 7, -7, top - 1, -top, *(ties if many else [])]
        return sorted({numbers.normalizer(type)(number) for number in chosen})
    tiny = 2.0 ** (2 - type.max_exponent - type.precision)
    chosen = [0.0, -0.0, 1.0, -2.5, 0.1, 3.0, tiny, 2.0**type.max_exponent, -math.inf, math.nan]
    if many:
        near_ties = [1 + 2.0**-bits + off for bits in (8, 11) for off in (2.0**-40, -(2.0**-40), 0)]
        chosen += [*near_ties, *(-x for x in near_ties), 65519.99, 1e39, 2.0**-25 + 2.0**-70]
        chosen += [0.5, 1.5, 0.49999999999999994, 200.75, math.inf, 2.0**-134 + 2.0**-170]
    return [numbers.round_to(type, number) for number in chosen]


def agree(cases, options):
    """Each case is (operation text over %a, %b, %c; operand types; result type; rows)."""
    text = ""
    for number, (operation, inputs, result, _) in enumerate(cases):
        arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abc", inputs, strict=False))
        text += f"func.func @f{number}({arguments}) -> {result} {{\n"
        text += f"  %r = {operation}\n  return %r : {result}\n}}\n"
    module = ssalab.parse(text)
    interpreted, compiled = ssalab.interpret(module), ssalab.jit(module, **options)
    compared = 0
    for number, (operation, _, result, rows) in enumerate(cases):
        function = compiled[f"f{number}"]
        function.slow_calls = math.inf  # Compiling hundreds of shortcuts would take seconds.
        for row in rows:
            try:
                expected = interpreted[f"f{number}"](*row)
            except ssalab.RunError as error:
                if options.get("checked", True) and "poison" not in str(error):
                    with pytest.raises(ssalab.RunError) as caught:
                        function(*row)
                    assert str(caught.value) == str(error)
                continue
            found, compared = function(*row), compared + 1
            if operation.split()[0][5:] in LIBRARY and np.isfinite(float(expected)):
                bits = f"i{dtype_of(SCALARS[result]).itemsize}"
                apart = int(np.array(found).view(bits)) - int(np.array(expected).view(bits))
                assert abs(apart) <= 2, (operation, row)
            else:
                assert repr(found) == repr(expected), (operation, row)
                assert_same_bits(found, expected)
    assert compared > len(cases)


both_ways = pytest.mark.parametrize(
    "options", [{"opt_level": 2}, {"opt_level": 0, "checked": False}], ids=["O2", "O0 unchecked"]
)


@both_ways
@pytest.mark.parametrize("type", INTEGERS)
def test_integers(type, options):
    pairs = list(itertools.product(samples(type), repeat=2))
    cases = [(f"{name} %a, %b : {type}", [type] * 2, type, pairs) for name in integers.FUNCTIONS]
    for predicate in comparisons.INTEGER_PREDICATES:
        cases.append((f"arith.cmpi {predicate}, %a, %b : {type}", [type] * 2, "i1", pairs[::3]))
    cases.append((f"math.absi %a : {type}", [type], type, [[x] for x in samples(type)]))
    agree(cases, options)


@both_ways
@pytest.mark.parametrize("type", FLOATS)
def test_floats(type, options):
    pairs = list(itertools.product(samples(type), repeat=2))
    ones = [[x] for x in samples(type, many=True)]
    binary, unary = [*floats.FUNCTIONS, *math_dialect.BINARY], [*math_dialect.UNARY, "arith.negf"]
    cases = [(f"{name} %a, %b : {type}", [type] * 2, type, pairs) for name in binary]
    cases += [(f"{name} %a : {type}", [type], type, ones) for name in unary]
    for predicate in comparisons.FLOAT_PREDICATES:
        cases.append((f"arith.cmpf {predicate}, %a, %b : {type}", [type] * 2, "i1", pairs[::3]))
    # 17 * 17 is a tie in bf16, and 3 * 683 in f16. The tiny addend must decide them.
    tiny = samples(type)[6]
    triples = [(a, b, c) for a, b in ((17, 17), (3, 683), (-17, 17)) for c in (tiny, -tiny, 0.0)]
    triples += [(a, b, c) for a, b in pairs[::3] for c in (-0.0, 0.1, math.inf)]
    cases.append((f"math.fma %a, %b, %c : {type}", [type] * 3, type, triples))
    agree(cases, options)


@both_ways
def test_conversions(options):
    cases = [
        (
            f"{name} %a : {a} to {b}",
            [a],
            b,
            [[x] for x in samples(a, many=True) if x == x or name != "arith.bitcast"],
        )
        for name, rule in casts.RULES.items()
        for a, b in itertools.product((*FLOATS, *INTEGERS, "i16"), repeat=2)
        if rule.allows(SCALARS[a], SCALARS[b])
    ]
    agree(cases, options)


def test_a_product_is_rounded_before_it_is_added():
    module = ssalab.parse("""func.func @f(%a: f64, %c: f64) -> f64 {
      %product = arith.mulf %a, %a : f64
      %sum = arith.addf %product, %c : f64
      return %sum : f64
    }""")
    a = 1 + 2.0**-30
    assert ssalab.jit(module, opt_level=3).f(a, -(a * a)) == 0  # Fused, it would be 2**-60.


@pytest.mark.parametrize("opt_level", range(4))
def test_an_f16_sum_rounds_at_every_step(opt_level):
    module = ssalab.parse("""func.func @total(%x: memref<1x1000xf16>) -> f16 {
      %zero = arith.constant 0.0 : f16
      %sum = affine.for %i = 0 to 1000 iter_args(%acc = %zero) -> f16 {
        %v = affine.load %x[0, %i] : memref<1x1000xf16>
        %next = arith.addf %acc, %v : f16
        affine.yield %next : f16
      }
      return %sum : f16
    }""")
    x = np.full((1, 1000), 0.1, np.float16)
    found = ssalab.jit(module, opt_level=opt_level, checked=opt_level < 2).total(x)
    assert found == np.cumsum(x)[-1] == 105.1875


@pytest.mark.parametrize("opt_level", [0, 2])
def test_a_subnormal_bf16_is_not_flushed_to_zero(opt_level):
    module = ssalab.parse("""
    func.func @twice(%x: bf16) -> i16 {
      %y = arith.addf %x, %x : bf16
      %bits = arith.bitcast %y : bf16 to i16
      return %bits : i16
    }""")
    assert ssalab.jit(module, opt_level=opt_level).twice(2.0**-133) == 2  # the smallest has bits 1
