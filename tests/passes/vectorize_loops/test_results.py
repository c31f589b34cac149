"""A vectorised loop gives what NumPy gives, whatever its length, its lanes and the vscale."""

import numpy as np
import pytest

import ssalab
from ssalab.dialects.reductions import COMBINERS
from ssalab.engines.arguments import dtype_of
from tests.support import as_mlir_reads, assert_same_bits, needs_mlir

SHAPES = [("width=4 interleave=1", 1), ("width=3 interleave=3", 1), ("scalable", 3)]
LENGTHS = [0, 1, 4, 13, 29]


def function(arguments, results, body):
    """@f has %x, its length %n, and a few constants."""
    return ssalab.parse(f"""
    func.func @f({arguments}) -> ({results}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %n = memref.dim %x, %c0 : {arguments.split(": ")[1].split(",")[0].split(" ")[0]}
      {body}
    }}""")


def reducing(trip, type="f32"):
    """A loop that carries %acc from %init, loads %v, and yields %next."""
    return function(
        f"%x: memref<?x{type}>, %init: {type}",
        type,
        f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %init) -> ({type}) {{
          %v = memref.load %x[%i] : memref<?x{type}>
          {trip}
          scf.yield %next : {type}
        }}
        return %r : {type}""",
    )


def mapping(trip, type="f32", lower=0):
    arguments = f"%x: memref<?x{type}>, %y: memref<?x{type}> {{llvm.noalias}}"
    return function(arguments, "", f"affine.for %i = {lower} to %n {{ {trip} }}\n return")


def vectorised(module, options=""):
    """The function for each of SHAPES, once it is clear that no scalar load is left."""
    for shape, vscale in SHAPES:
        result = ssalab.transform(module, f"vectorize-loops{{{shape} {options}}}")
        assert "left alone" not in "".join(
            str(remark) for remark in result.remarks if "holds another" not in str(remark)
        )
        assert "vector<" in str(result)
        yield ssalab.interpret(result, vscale=vscale).f


def numbers(length, dtype=np.float32):
    return np.random.default_rng(length).integers(-9, 10, length).astype(dtype)


UFUNCS = {
    **{"add": np.add, "mul": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or},
    **{"xor": np.bitwise_xor, "maximumf": np.maximum, "minimumf": np.minimum},
    **{"maxnumf": np.fmax, "minnumf": np.fmin, "maxsi": np.maximum, "minsi": np.minimum},
    **{"maxui": np.maximum, "minui": np.minimum},
}


@pytest.mark.parametrize("combiner", COMBINERS, ids=lambda combiner: combiner.op)
def test_idle_lanes_hold_the_identity_of_each_kind(combiner):
    type = ssalab.f64 if combiner.is_float else ssalab.i32
    dtype = dtype_of(type)
    reading = np.uint32 if combiner.op.endswith("ui") else dtype
    module = reducing(f"%next = {combiner.op} %acc, %v : {type}", type)
    for f in vectorised(module, "reassociate"):
        for length in (1, 14):
            for sign in (1, -1):
                x = (sign * (2 * abs(numbers(length)) + 3)).astype(dtype) // (1 + combiner.rounds)
                expected = UFUNCS[combiner.vector].reduce(x.view(reading), dtype=reading)
                assert_same_bits(f(x[1:], x[0]), expected.view(dtype))


def test_a_float_sum_keeps_its_order_unless_it_may_change():
    x = np.full(61, 0.1, np.float16)
    in_order = np.cumsum(x)[-1]
    plain = reducing("%next = arith.addf %acc, %v : f16", "f16")
    flagged = reducing("%next = arith.addf %acc, %v fastmath<fast> : f16", "f16")
    assert {f(x, 0.0) for f in vectorised(plain)} == {in_order}
    assert in_order not in {f(x, 0.0) for f in vectorised(plain, "reassociate")}
    assert in_order not in {f(x, 0.0) for f in vectorised(flagged)}
    (remark,) = ssalab.transform(plain, "vectorize-loops").remarks
    assert "one by one" in remark.message and "reassociate" in remark.help


@pytest.mark.parametrize("options", ["", "reassociate"])
def test_a_sum_of_negative_zeros_is_negative_zero(options):
    for f in vectorised(reducing("%next = arith.addf %v, %acc : f32"), options):
        assert_same_bits(f(np.full(5, -0.0, np.float32), -0.0), np.float32(-0.0))


POSITIVE = "%p = arith.cmpf ogt, %v, %zero : f32"
REDUCTIONS = {
    "subtraction": ("%next = arith.subf %acc, %v : f32", lambda x: -x.sum()),
    "select": (
        f"""{POSITIVE}
        %more = arith.addf %acc, %v : f32
        %next = arith.select %p, %more, %acc : f32""",
        lambda x: x.sum(where=x > 0),
    ),
    "if": (
        f"""{POSITIVE}
        %next = scf.if %p -> (f32) {{
          %more = arith.addf %acc, %v : f32
          scf.yield %more : f32
        }} else {{
          %less = arith.subf %acc, %v : f32
          scf.yield %less : f32
        }}""",
        lambda x: abs(x).sum(),
    ),
    "index": (
        """%k = arith.index_cast %i : index to i32
        %weight = arith.sitofp %k : i32 to f32
        %term = arith.mulf %weight, %v : f32
        %next = arith.addf %acc, %term : f32""",
        lambda x: x @ np.arange(len(x)),
    ),
    "uniform": (
        """%first = memref.load %x[%c0] : memref<?xf32>
        %next = arith.addf %acc, %first : f32""",
        lambda x: len(x) * x[:1].sum(),
    ),
}


@pytest.mark.parametrize("options", ["", "reassociate"])
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name, options):
    trip, expected = REDUCTIONS[name]
    for f in vectorised(reducing(trip), options):
        for x in map(numbers, LENGTHS):
            assert f(x, 0.5) == 0.5 + expected(x)


def test_parts_of_a_sum_may_overflow_where_the_whole_does_not():
    x = np.array([100, -100, 100, -100] * 4, np.int8)
    for f in vectorised(reducing("%next = arith.addi %acc, %v overflow<nsw> : i8", "i8")):
        assert f(x, 3) == 3


LOAD, STORE = "%v = affine.load %x[%i] : memref<?xi32>", "affine.store %w, %y[%i] : memref<?xi32>"
MAPS = {
    "division": (  # An idle lane holds a zero, and so does one that the scf.if rules out.
        f"""{LOAD}
        %none = arith.constant 0 : i32
        %many = arith.constant 360 : i32
        %is_safe = arith.cmpi ne, %v, %none : i32
        scf.if %is_safe {{
          %w = arith.divsi %many, %v : i32
          {STORE}
        }}""",
        lambda x: [int(360 / v) if v else 77 for v in x],
    ),
    "guarded neighbour": (
        f"""affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {{
          %w = affine.load %x[%i - 1] : memref<?xi32>
          {STORE}
        }}""",
        lambda x: [77, *x[:-1]][: len(x)],
    ),
    "stored, then loaded": (
        f"""{LOAD}
        affine.store %v, %y[%i] : memref<?xi32>
        %again = affine.load %y[%i] : memref<?xi32>
        %w = arith.muli %again, %v : i32
        {STORE}""",
        lambda x: list(x * x),
    ),
    "affine.apply": (
        f"""%k = affine.apply affine_map<(i) -> (i mod 3 + i floordiv 2)>(%i)
        %w = arith.index_cast %k : index to i32
        {STORE}""",
        lambda x: [i % 3 + i // 2 for i in range(len(x))],
    ),
}


@pytest.mark.parametrize("name", MAPS)
def test_element_wise_loops(name):
    trip, expected = MAPS[name]
    for f in vectorised(mapping(trip, "i32")):
        for length in LENGTHS:
            x, y = numbers(length, np.int32), np.full(length + 2, 77, np.int32)
            f(x, y)
            assert list(y) == [*expected(x), 77, 77]


def test_a_loop_from_any_bound_that_counts_in_i32():
    module = function(
        "%x: memref<?xi32>, %from: i32, %to: i32",
        "i32",
        """%one = arith.constant 1 : i32
        %r = scf.for %i = %from to %to step %one iter_args(%acc = %one) -> (i32) : i32 {
          %at = arith.index_cast %i : i32 to index
          %v = memref.load %x[%at] : memref<?xi32>
          %term = arith.muli %v, %i : i32
          %next = arith.addi %acc, %term : i32
          scf.yield %next : i32
        }
        return %r : i32""",
    )
    x = numbers(30, np.int32)
    for f in vectorised(module):
        for start, stop in [(0, 30), (7, 29), (5, 6), (20, 3), (4, -4)]:
            assert f(x, start, stop) == 1 + sum(i * x[i] for i in range(start, stop))


def reduce_region(op):
    return f"{{ ^bb0(%a: f32, %b: f32): %c = {op} %a, %b : f32\n scf.reduce.return %c : f32 }}"


NESTS = {
    "scf.parallel": f"""%r:2 = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %m) step (%c1, %c1)
        init (%start, %start) -> (f32, f32) {{
      %v = memref.load %x[%i, %j] : memref<?x?xf32>
      scf.reduce(%v, %v : f32, f32) {reduce_region("arith.addf")}, {reduce_region("arith.minimumf")}
    }}""",
    "affine.for": """%r:2 = affine.for %i = 0 to %n
        iter_args(%s = %start, %l = %start) -> (f32, f32) {
      %row:2 = affine.for %j = 0 to %m iter_args(%sum = %s, %least = %l) -> (f32, f32) {
        %v = affine.load %x[%i, %j] : memref<?x?xf32>
        %next_sum = arith.addf %sum, %v : f32
        %next_least = arith.minimumf %least, %v : f32
        affine.yield %next_sum, %next_least : f32, f32
      }
      affine.yield %row#0, %row#1 : f32, f32
    }""",
}


def nest(name):
    body = f"%m = memref.dim %x, %c1 : memref<?x?xf32>\n{NESTS[name]}\nreturn %r#0, %r#1 : f32, f32"
    return function("%x: memref<?x?xf32>, %start: f32", "f32, f32", body)


@pytest.mark.parametrize("pipeline", ["canonicalize", "affine-parallelize{parallel-reductions}"])
@pytest.mark.parametrize("name", NESTS)
def test_two_reductions_over_two_dimensions(name, pipeline):
    for f in vectorised(ssalab.transform(nest(name), pipeline)):
        for rows, columns in [(0, 3), (3, 0), (1, 1), (3, 14)]:
            x = numbers(rows * columns).reshape(rows, columns) + 20
            assert f(x, 99.0) == (99 + x.sum(), x.min(initial=99))


@needs_mlir
def test_mlir_accepts_the_results():
    modules = [reducing(trip) for trip, _ in REDUCTIONS.values()]
    modules += [mapping(trip, "i32") for trip, _ in MAPS.values()] + list(map(nest, NESTS))
    pipelines = ["vectorize-loops", "vectorize-loops{scalable interleave=2 reassociate}"]
    results = [ssalab.transform(module, pipeline) for module in modules for pipeline in pipelines]
    assert len(as_mlir_reads(results)) == len(results)


def test_a_sum_by_fused_multiply_add_gets_lanes_only_if_it_may_round_differently():
    module = reducing("%next = math.fma %v, %v, %acc : f32")
    assert "unrounded products" in ssalab.transform(module, "vectorize-loops").remarks[0].message
    for f in vectorised(module, "reassociate"):
        for x in map(numbers, LENGTHS):
            assert f(x, 5.0) == 5 + x @ x


def test_a_flattened_subscript_carries_no_dependence():
    trip = """%row = arith.muli %n, %n : index   %at = arith.addi %row, %i : index
      %again = arith.muli %n, %n : index   %to = arith.addi %again, %i : index
      %old = memref.load %y[%at] : memref<?xf32>   %v = memref.load %x[%i] : memref<?xf32>
      %new = arith.addf %old, %v : f32   memref.store %new, %y[%to] : memref<?xf32>"""
    for f in vectorised(mapping(trip)):
        x, y = numbers(13), np.ones(13 * 14, np.float32)
        f(x, y)
        assert y.tolist() == [1] * 169 + (x + 1).tolist()
    other_row = mapping(trip.replace("%again = arith.muli", "%again = arith.divui"))
    assert "dependence" in ssalab.transform(other_row, "vectorize-loops").remarks[0].message
