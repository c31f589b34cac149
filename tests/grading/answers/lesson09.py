import ssalab
from ssalab import i32
from tests.grading.answers import Answers, changed

overcounted = Answers(
    right=[240, 240.0], wrong=[(120, "ragged"), (60, "once for each tile")], hard_coded=30
)

lanes = Answers(
    right=[[12, 15, 17, 13, 11, 3], (12, 15, 17, 13, 11, 3)],
    wrong=[([6, 5, 6, 10, 11, 3], "first round"), ([23, 18, 17, 13, 11, 3], "third round")],
    hard_coded=[23] * 6,
)

MAX = "{ ^bb0(%a: f32, %b: f32): %m = arith.maximumf %a, %b : f32 scf.reduce.return %m : f32 }"
TILED = f"""
func.func @f(%xs: memref<?xf32>, %floor: f32, %size: index) -> f32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %xs, %c0 : memref<?xf32>
  %top = scf.parallel (%start) = (%c0) to (%n) step (%size) init (%floor) -> f32 {{
    %left = arith.subi %n, %start : index
    %count = arith.minsi %left, %size : index
    %first = memref.load %xs[%start] : memref<?xf32>
    %part = scf.parallel (%k) = (%c1) to (%count) step (%c1) init (%first) -> f32 {{
      %i = arith.addi %start, %k : index
      %x = memref.load %xs[%i] : memref<?xf32>
      scf.reduce(%x : f32) {MAX}
    }}
    scf.reduce(%part : f32) {MAX}
  }}
  return %top : f32
}}
"""
FROM_IDENTITY = changed(
    TILED, "memref.load %xs[%start] : memref<?xf32>", "arith.constant 0xFF800000 : f32"
).replace("(%k) = (%c1)", "(%k) = (%c0)")
tiled = Answers(
    right=[TILED, FROM_IDENTITY],
    wrong=[
        (changed(FROM_IDENTITY, "0xFF800000", "0.0"), "identity here"),
        (changed(FROM_IDENTITY, "init (%first)", "init (%floor)"), "outer loop's init"),
        (changed(TILED, "to (%count)", "to (%size)"), "out of bounds"),
    ],
    hard_coded=changed(TILED, "return %top", "return %floor"),
    equivalent={"%top: upper bound +1": "a tile that starts at %n is empty"},
)

SCAN = """
func.func @f(%m: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c8, %ny = %c1, %nz = %c1) {
    scf.for %round = %c0 to %c3 step %c1 {
      gpu.barrier // top
      %offset = arith.shli %c1, %round : index
      %has_left = arith.cmpi uge, %tx, %offset : index
      %from = arith.subi %tx, %offset : index
      %safe = arith.select %has_left, %from, %c0 : index
      %left = memref.load %m[%safe] : memref<8xi32>
      gpu.barrier // middle
      scf.if %has_left {
        // inside
        %mine = memref.load %m[%tx] : memref<8xi32>
        %sum = arith.addi %left, %mine : i32
        memref.store %sum, %m[%tx] : memref<8xi32>
      }
      // bottom
    }
    gpu.terminator
  }
  return
}
"""
scan = Answers(
    right=[SCAN, changed(SCAN, "gpu.barrier // top", "", "// bottom", "gpu.barrier")],
    wrong=[
        (changed(SCAN, "gpu.barrier // top", ""), "data race"),
        (changed(SCAN, "gpu.barrier // middle", ""), "data race"),
        (changed(SCAN, "gpu.barrier // middle", "", "// inside", "gpu.barrier"), "threads reach"),
    ],
    hard_coded=changed(SCAN, "to %c3", "to %c0"),
    equivalent=dict.fromkeys(
        ["%c3: 3 becomes 4", "scf.for: upper bound +1"],
        "no thread has a neighbour 8 places to its left",
    ),
)


def shuffling(offsets, mode="xor", from_start=False):
    @ssalab.pattern("gpu.all_reduce")
    def rewrite(op, b):
        threads, total = ssalab.constant_value(op.parent.block_x), op.value
        for offset in offsets(threads):
            numbers = b.constant(offset, i32), b.constant(threads, i32)
            other = b.op("gpu.shuffle", op.value if from_start else total, *numbers, mode=mode)
            total = b.op(op.combiner.op, other.results[0], total).result
        b.replace(op, total)

    return rewrite


def powers(threads):
    return [2**k for k in range(threads.bit_length() - 1)]


butterfly = Answers(
    right=[shuffling(powers), shuffling(lambda threads: reversed(powers(threads)))],
    wrong=[
        (shuffling(powers, mode="down"), "outside the shuffle's width"),
        (shuffling(powers, from_start=True), "%m"),
        (shuffling(lambda threads: range(1, threads), from_start=True), "would do"),
    ],
    hard_coded=shuffling(lambda threads: [1, 2]),
)
