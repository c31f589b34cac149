"""A module that does everything with one vector type, to compare the engines on."""

import numpy as np

from ssalab.dialects import math
from ssalab.dialects.arith import floats, integers
from ssalab.dialects.reductions import VECTOR_KINDS, by_vector_kind
from ssalab.engines.arguments import dtype_of
from ssalab.ir.diagnostics import commas
from ssalab.ir.types import SCALARS, FloatType

EXACT = ["absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt", "rsqrt", "copysign"]
CAST_TO = ("i1", "i8", "i32", "i64", "f16", "bf16", "f32", "f64")


def cast_name(source, target):
    if isinstance(source, FloatType) and isinstance(target, FloatType):
        return (
            None
            if source.width == target.width
            else ("extf", "truncf")[source.width > target.width]
        )
    if source.name == "index":
        return None if isinstance(target, FloatType) else "index_cast"
    if isinstance(source, FloatType):
        return "fptosi" if target.width > 1 else None
    if isinstance(target, FloatType):
        return "sitofp"
    return None if source is target else ("extsi", "trunci")[source.width > target.width]


def kernel(size, element_name):
    """The text of @f(%a, %b, %memory, %n), and the positions of its inexact results."""
    element = SCALARS[element_name]
    type, mask = f"vector<{size}x{element}>", f"vector<{size}xi1>"
    lines, results, inexact = [], [], []

    def give(text, result_type=type):
        lines.append(f"%r{len(results)} = {text}")
        results.append(result_type)

    if isinstance(element, FloatType):
        for name in [*floats.FUNCTIONS, *math.BINARY, *math.UNARY]:
            if name.startswith("math.") and name[5:] not in EXACT:
                inexact.append(len(results))
            give(f"{name} %a{'' if name in math.UNARY else ', %b'} : {type}")
        give(f"vector.fma %a, %b, %a : {type}")
        give(f"arith.cmpf ult, %a, %b : {type}", mask)
        give(f"vector.reduction <add>, %a fastmath<reassoc> : {type} into {element}", element)
    else:
        for name in integers.FUNCTIONS:
            if element.width > 1 or name not in integers.DIVISIONS + integers.SHIFTS:
                give(f"{name} %a, %b : {type}")
        give(f"math.absi %a : {type}")
        give(f"arith.cmpi ult, %a, %b : {type}", mask)
    for target in map(SCALARS.get, CAST_TO):
        if name := cast_name(element, target):
            give(f"arith.{name} %a : {type} to vector<{size}x{target}>", f"vector<{size}x{target}>")
    for kind in VECTOR_KINDS:
        if by_vector_kind(kind, element):
            reduction = f"vector.reduction <{kind}>, %a : {type} into {element}"
            give(f"vector.mask %on {{ {reduction} }} : {mask} -> {element}", element)
    memory = f"memref<?x{element}>, {mask}, {type}"
    give(f"vector.maskedload %memory[%c1], %on, %a : {memory} into {type}")
    give(f"func.call @choose(%on, %a, %b) : ({mask}, {type}, {type}) -> {type}")
    give(f"vector.extract %a[%c0] : {element} from {type}", element)
    # Each function returns a few, so that vectors are returned in registers where they can be.
    groups = [range(at, min(at + 2, len(results))) for at in range(0, len(results), 2)]
    functions = [
        f"""func.func @f{group[0]}(%a: {type}, %b: {type}, %memory: memref<?x{element}>, %n: index)
            -> ({commas(results[at] for at in group)}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %on = vector.create_mask %n : {mask}
          {" ".join(lines[at] for at in group)}
          {f"vector.maskedstore %memory[%c0], %on, %b : {memory}" if not group[0] else ""}
          return {commas(f"%r{at}" for at in group)} : {commas(results[at] for at in group)}
        }}"""
        for group in groups
    ]
    choose = f"""func.func @choose(%on: {mask}, %a: {type}, %b: {type}) -> {type} {{
      %chosen = arith.select %on, %a, %b : {mask}, {type}
      return %chosen : {type}
    }}"""
    return "\n".join([choose, *functions]), {
        f"f{group[0]}": [at in inexact for at in group] for group in groups
    }


def arguments(lanes, element_name):
    random, dtype = np.random.default_rng(lanes), dtype_of(SCALARS[element_name])
    a, memory = random.uniform(-60, 60, (2, lanes + 1))
    b = random.uniform(1, 7, lanes)
    if element_name == "i1":
        a, b, memory = a > 0, b > 4, memory > 0
    return a[:lanes].astype(dtype), b.astype(dtype), memory[:lanes].astype(dtype), lanes - 1


def assert_engines_agree(module, inexact, expected_engine, engine, lanes, element_name):
    for name, flags in inexact.items():
        outcomes = []
        for program in (expected_engine, engine):
            given = arguments(lanes, element_name)
            result = program[name](*given)
            outcomes.append([*(result if len(flags) > 1 else [result]), given[2]])
        for expected, found, is_inexact in zip(*outcomes, [*flags, False], strict=True):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            if is_inexact:
                bits = [x.view(f"int{8 * x.itemsize}").astype(object) for x in (expected, found)]
                assert np.all(
                    (abs(bits[0] - bits[1]) <= 2) | (found != found) & (expected != expected)
                ), name
            else:
                assert repr(found.tolist()) == repr(expected.tolist()), str(module.symbols[name])
