"""Ten times the operations should cost about ten times as much, in time and in memory.

Each piece of work is measured on three shapes of program, and the worst ratio is reported.
"""

import argparse
import contextlib
import gc
import time
import tracemalloc

from harness import Ratio, duration, report

import ssalab
from ssalab.ir.verifier import verify
from ssalab.passes.pipeline import PASSES, passes_of
from ssalab.passes.remarks import Remarks

# A loop nest of each kind, with work in it for every pass. {n} makes the names differ.
SCALAR = """
  %cell{n} = memref.alloca() : memref<f32>
  affine.store %a, %cell{n}[] : memref<f32>
  %r{n} = affine.for %i = 0 to 8 iter_args(%acc = %a) -> (f32) {{
    %x = affine.load %m[%i] : memref<8xf32>
    %twice = arith.addf %a, %a : f32
    %again = arith.addf %a, %a : f32
    %p = arith.mulf %x, %twice : f32
    %old = affine.load %cell{n}[] : memref<f32>
    %new = arith.addf %old, %again : f32
    affine.store %new, %cell{n}[] : memref<f32>
    %next = arith.addf %acc, %p : f32
    affine.yield %next : f32
  }}
  %last{n} = affine.load %cell{n}[] : memref<f32>
  %s{n} = scf.for %i = %c0 to %c8 step %c1 iter_args(%acc = %last{n}) -> (f32) {{
    %x = memref.load %m[%i] : memref<8xf32>
    %next = arith.addf %acc, %x fastmath<fast> : f32
    scf.yield %next : f32
  }}
  %both{n} = arith.addf %r{n}, %s{n} : f32
  vector.print %both{n} : f32
  %t{n} = affine.for %i = 0 to 8 iter_args(%acc = %a) -> (f32) {{
    %next = arith.addf %acc, %both{n} : f32
    affine.yield %next : f32
  }}
  affine.store %t{n}, %m[0] : memref<8xf32>
"""
ARRAYS = """
  %g{n} = tensor.generate {{ ^bb0(%i: index): tensor.yield %a : f32 }} : tensor<8xf32>
  %shape{n} = shape.shape_of %g{n} : tensor<8xf32> -> tensor<1xindex>
  %e{n} = linalg.exp ins(%g{n} : tensor<8xf32>) outs(%g{n} : tensor<8xf32>) -> tensor<8xf32>
  %u{n} = tensor.insert %a into %e{n}[%c1] : tensor<8xf32>
  %v{n} = vector.transfer_read %u{n}[%c0], %a : tensor<8xf32>, vector<8xf32>
  %w{n} = vector.shape_cast %v{n} : vector<8xf32> to vector<2x4xf32>
  %z{n} = vector.multi_reduction <add>, %w{n}, %a [0, 1] : vector<2x4xf32> to f32
  %p{n} = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%z{n}) -> f32 {{
    %x = memref.load %m[%i] : memref<8xf32>
    scf.reduce(%x : f32) {{
    ^bb0(%l: f32, %r: f32):
      %s = arith.addf %l, %r : f32
      scf.reduce.return %s : f32
    }}
  }}
  vector.print %p{n} : f32
"""
BLOCKS = """
  %x{n} = memref.load %cell[] : memref<f32>
  %big{n} = arith.cmpf ogt, %x{n}, %a : f32
  cf.cond_br %big{n}, ^then{n}, ^join{n}
^then{n}:
  %y{n} = arith.addf %x{n}, %a : f32
  memref.store %y{n}, %cell[] : memref<f32>
  vector.print %y{n} : f32
  cf.br ^join{n}
^join{n}:
"""
START = """func.func @f(%m: memref<8xf32>, %a: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %cell = memref.alloca() : memref<f32>
  memref.store %a, %cell[] : memref<f32>
"""
SHAPES = {"loops": SCALAR, "tensors and vectors": ARRAYS, "blocks": BLOCKS}


def program(unit, operations):
    def repeated(times):
        return START + "".join(unit.format(n=n) for n in range(times)) + "  return\n}"

    each = len(ssalab.parse(repeated(2)).walk()) - len(ssalab.parse(repeated(1)).walk())
    return repeated(operations // each)


def jobs(text):
    """For each piece of work, a function that gets it ready and returns it."""
    module = ssalab.parse(text)

    def pass_on_a_copy(name):
        copy, (item,) = module.clone(), passes_of(name)
        return lambda: item.run(copy, Remarks())

    found = {
        "parse": lambda: lambda: ssalab.parse(text),
        "verify": lambda: lambda: verify(module),
        "print": lambda: lambda: str(module),
    }
    return found | {name: lambda name=name: pass_on_a_copy(name) for name in PASSES}


def cost(prepare, memory):
    """Seconds of CPU time, or peak bytes. None if a limit or a missing earlier pass stops it."""
    job = prepare()
    gc.collect()
    gc.freeze()  # The collector should not be timed walking the benchmark's other programs.
    with contextlib.suppress(ssalab.PassError, ssalab.UnsupportedError):
        if memory:
            tracemalloc.start()
        try:
            start = time.process_time()
            job()
            return tracemalloc.get_traced_memory()[1] if memory else time.process_time() - start
        finally:
            tracemalloc.stop()
            gc.unfreeze()
    return None


def measure(operations=10_000, only=(), memory=True):
    worst = {}
    for shape, unit in SHAPES.items():
        small, large = jobs(program(unit, operations)), jobs(program(unit, 10 * operations))
        for name in only or small:
            for in_bytes in (False, True)[: 1 + memory]:
                after = cost(large[name], in_bytes)
                # Work too small to measure says nothing about growth.
                if after is not None and after > (2**21 if in_bytes else operations * 2e-5):
                    runs = [cost(small[name], in_bytes) for _ in range(1 if in_bytes else 3)]
                    before = sorted(runs)[len(runs) // 2]
                    size = f"{after / 2**20:.0f} MiB" if in_bytes else duration(after)
                    found = (after / before, f"{size} on {shape}")
                    worst[name, in_bytes] = max(found, worst.get((name, in_bytes), found))
    for (name, in_bytes), (ratio, detail) in sorted(worst.items(), key=lambda item: item[0][1]):
        work = (
            f"{name}: {'memory' if in_bytes else 'time'} for {10 * operations:,} / {operations:,}"
        )
        yield Ratio(work, ratio, at_most=13, detail=detail)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="parse, verify, print or a pass; default: all")
    parser.add_argument("--operations", type=int, default=10_000, help="in the smaller program")
    parser.add_argument("--no-memory", dest="memory", action="store_false")
    report(measure(**vars(parser.parse_args())))
