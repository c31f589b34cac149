"""Programs and pipelines that the tests of parallel loops share."""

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
