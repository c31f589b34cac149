"""Parsing, interpreting and starting up, beside xDSL and mlir-opt."""

import compileall
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import xdsl
from harness import Ratio, durations, interleaved, report
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, memref, scf
from xdsl.interpreter import Interpreter
from xdsl.interpreters.arith import ArithFunctions
from xdsl.interpreters.func import FuncFunctions
from xdsl.interpreters.scf import ScfFunctions
from xdsl.parser import Parser

import ssalab

KERNEL = """
func.func @kernel{n}(%x: memref<?xf32>, %y: memref<?xf32>, %a: f32, %n: index) -> f32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (f32) {{
    %u = memref.load %x[%i] : memref<?xf32>
    %v = memref.load %y[%i] : memref<?xf32>
    %p = arith.mulf %a, %u : f32
    %s = arith.addf %p, %v : f32
    %j = arith.addi %i, %c1 : index
    %k = arith.index_cast %j : index to i32
    %w = arith.sitofp %k : i32 to f32
    %d = arith.divf %s, %w : f32
    %big = arith.cmpf ogt, %d, %zero : f32
    %kept = arith.select %big, %d, %zero : f32
    memref.store %kept, %y[%i] : memref<?xf32>
    %square = arith.mulf %kept, %kept : f32
    %next = arith.addf %acc, %square : f32
    scf.yield %next : f32
  }}
  return %sum : f32
}}
"""  # 20 operations
LOOP = """
func.func @halve(%n: index, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f32
  %three = arith.constant 3.0 : f32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %start) -> (f32) {
    %a = arith.mulf %x, %half : f32
    %b = arith.addf %a, %three : f32
    %c = arith.subf %b, %half : f32
    scf.yield %c : f32
  }
  return %r : f32
}
"""
XDSL_START = """
import sys
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, scf
from xdsl.parser import Parser
context = Context()
for dialect in (builtin.Builtin, arith.Arith, func.Func, scf.Scf):
    context.load_dialect(dialect)
Parser(context, sys.argv[1]).parse_module().verify()
"""


def xdsl_parse(text):
    context = Context()
    for dialect in (builtin.Builtin, arith.Arith, func.Func, memref.MemRef, scf.Scf):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    module.verify()
    return module


def peak_memory(function):
    tracemalloc.start()
    function()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def parsing():
    text = "".join(KERNEL.format(n=n) for n in range(500))
    assert len(ssalab.parse(text).walk()) == len(list(xdsl_parse(text).walk())) == 10_001
    rivals = {"ssalab": lambda: ssalab.parse(text), "xDSL": lambda: xdsl_parse(text)}
    ours, theirs = map(peak_memory, rivals.values())
    if shutil.which("mlir-opt-22"):
        command = ["mlir-opt-22", "-o", os.devnull]
        rivals["mlir-opt"] = lambda: subprocess.run(command, input=text.encode(), check=True)
    best = interleaved(rivals, rounds=5)
    work = "Parse and verify 10,000 operations"
    yield Ratio(
        f"{work}: xDSL's time / ours", best["xDSL"] / best["ssalab"], 6, None, durations(best)
    )
    sizes = f"ssalab {ours / 2**20:.1f} MiB, xDSL {theirs / 2**20:.1f} MiB"
    yield Ratio(f"{work}: xDSL's peak memory / ours", theirs / ours, 1, None, sizes)


def interpreting(trips=20_000):
    ours = ssalab.interpret(ssalab.parse(LOOP)).halve
    theirs = Interpreter(xdsl_parse(LOOP))
    for functions in (ArithFunctions, FuncFunctions, ScfFunctions):
        theirs.register_implementations(functions())
    arguments = builtin.IntegerAttr(trips, builtin.i64), builtin.FloatAttr(100.0, builtin.f32)
    rivals = {
        "ssalab": lambda: ours(trips, 100.0),
        "xDSL": lambda: theirs.call_op("halve", arguments)[0].value.data,
    }
    np.testing.assert_allclose([run() for run in rivals.values()], 5.0)  # x = x / 2 + 2.5
    best = interleaved(rivals, rounds=5)
    work = f"Interpret {trips:,} trips of a scalar f32 loop: xDSL's time / ours"
    yield Ratio(work, best["xDSL"] / best["ssalab"], 30, None, durations(best))


def starting():
    for package in (ssalab, xdsl):  # Neither should be timed compiling its source.
        compileall.compile_dir(Path(package.__file__).parent, quiet=2)
    programs = {"ssalab": "import sys, ssalab; ssalab.parse(sys.argv[1])", "xDSL": XDSL_START}
    best = interleaved(
        {
            name: lambda code=code: subprocess.run([sys.executable, "-c", code, LOOP], check=True)
            for name, code in programs.items()
        },
        rounds=25,
    )
    work = "Start Python, import and parse once: our time / xDSL's"
    yield Ratio(work, best["ssalab"] / best["xDSL"], None, 0.5, durations(best))


def measure():
    yield from parsing()
    yield from interpreting()
    yield from starting()


if __name__ == "__main__":
    report(measure())
