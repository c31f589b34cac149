"""Programs and pipelines that the tests of parallel loops share."""

import re

import ssalab

QUESTION = (
    "builtin.module(func.func(affine-parallelize{parallel-reductions}, lower-affine, canonicalize))"
)
TO_GPU = "gpu-map-parallel-loops,convert-parallel-loops-to-gpu"
SCHEDULES = ("ordered", "reversed", "tree", "shuffled")

SUM_AND_MAX = """
func.func @f(%xs: memref<?xf32>, %start: f32, %floor: f32) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %xs, %c0 : memref<?xf32>
  %r:2 = affine.for %i = 0 to %n iter_args(%sum = %start, %top = %floor) -> (f32, f32) {
    %x = affine.load %xs[%i] : memref<?xf32>
    %s = arith.addf %sum, %x : f32
    %t = arith.maximumf %top, %x : f32
    affine.yield %s, %t : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}
"""


def tiling(sizes):
    return f"scf-parallel-loop-tiling{{parallel-loop-tile-sizes={sizes}}}"


def region(type, *lines):
    """A region of scf.reduce, whose lines compute %c from %a and %b."""
    body = "\n".join(lines)
    return f"{{\n^bb0(%a: {type}, %b: {type}):\n{body}\nscf.reduce.return %c : {type}\n}}"


def simple_region(name, type):
    return region(type, f"%c = arith.{name} %a, %b : {type}")


def kernel(body, blocks=1, threads=4, memory=""):
    """@f(%out) launches `body`, which starts on line 6. It has %bx, %tx, and %t as an i32."""
    return ssalab.parse(f"""func.func @f(%out: memref<?xi32>) {{
  %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index %one = arith.constant 1 : i32
  %blocks = arith.constant {blocks} : index %threads = arith.constant {threads} : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz)
    in (%nx = %threads, %ny = %c1, %nz = %c1) {memory} {{ %t = arith.index_cast %tx : index to i32
    {body}
    gpu.terminator
  }}
  return
}}""")


# (1 + a)(1 + b) - 1 and a sum modulo %m are proper reductions, but no table has their identities.
UNKNOWN = region(
    "i64",
    "%p = arith.muli %a, %b : i64",
    "%s = arith.addi %a, %b : i64",
    "%c = arith.addi %p, %s : i64",
)
MODULAR = region("index", "%s = arith.addi %a, %b : index", "%c = arith.remui %s, %m : index")
LARGER = region(
    "index", "%g = arith.cmpi sgt, %a, %b : index", "%c = arith.select %g, %a, %b : index"
)
BOX = """
func.func @f(%lo: index, %hi: index, %step: index, %m: index, %seen: memref<40x5xi64>) -> (TYPES) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c10 = arith.constant 10 : index
  %six = arith.constant 6 : i64
  %two = arith.constant 2 : i64
  %r:COUNT = scf.parallel (%i, %j) = (%lo, %c1) to (%hi, %c10) step (%step, %c2)
      init (INITS) -> (TYPES) {
    %row = arith.addi %i, %c10 : index
    %column = arith.divui %j, %c2 : index
    %old = memref.load %seen[%row, %column] : memref<40x5xi64>
    %new = arith.addi %old, %two : i64
    memref.store %new, %seen[%row, %column] : memref<40x5xi64>
    %ij = arith.muli %row, %j : index
    %x = arith.index_cast %ij : index to i64
    %even = arith.muli %x, %two : i64
    scf.reduce(OFFERS : TYPES) REGIONS
  }
  return RESULTS : TYPES
}
"""
REDUCTIONS = {
    "known": [
        ("%six", "%x", "i64", simple_region("addi", "i64")),
        ("%c10", "%ij", "index", simple_region("minui", "index")),
    ],
    "unknown": [
        ("%six", "%even", "i64", UNKNOWN),
        ("%c2", "%ij", "index", MODULAR),
        ("%c10", "%i", "index", LARGER),
        ("%six", "%x", "i64", simple_region("xori", "i64")),
    ],
}


def box(kind):
    columns = zip(*REDUCTIONS[kind], strict=True)
    words = dict(zip(["INITS", "OFFERS", "TYPES", "REGIONS"], map(", ".join, columns), strict=True))
    count = len(REDUCTIONS[kind])
    words |= {"COUNT": str(count), "RESULTS": ", ".join(f"%r#{at}" for at in range(count))}
    return re.sub("[A-Z]{5,}", lambda word: words[word[0]], BOX)
