from dataclasses import replace

import ssalab
from tests.grading.answers import Answers, changed
from tests.grading.answers.lesson10 import EMPTY_TRIP

lanes = Answers(
    right=[(16, 8, 32), [16.0, 8.0, 32.0]],
    wrong=[([4, 2, 8], "least numbers"), ([16, 16, 16], "number in brackets")],
    hard_coded=[4, 4, 4],
)

last_trip = Answers(
    right=[[[10, 1], [5, 5], [3, 5], [1, 37]], ((10, 1), (5, 5), (3, 5), (1, 37))],
    wrong=[
        ([(9, 1), (4, 5), (2, 5), (0, 37)], "partly active"),
        ([(10, 3), (5, 3), (3, 11), (1, 27)], "idle lanes"),
    ],
    hard_coded=[(10, 1)] * 4,
)

SCALE = """
func.func @f(%x: memref<?xf32>, %factor: f32) {
  %c0 = arith.constant 0 : index
  %least = arith.constant 4 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %vscale = vector.vscale
  %step = arith.muli %least, %vscale : index
  %factors = vector.broadcast %factor : f32 to vector<[4]xf32>
  scf.for %i = %c0 to %n step %step {
    %v = vector.transfer_read %x[%i], %factor : memref<?xf32>, vector<[4]xf32>
    %w = arith.mulf %factors, %v : vector<[4]xf32>
    vector.transfer_write %w, %x[%i] : vector<[4]xf32>, memref<?xf32>
  }
  return
}
"""
FIXED = changed(SCALE, "step %step", "step %least", "[4]", "4")
scale = Answers(
    right=[SCALE, changed(SCALE, "[4]", "[8]", "constant 4", "constant 8")],
    wrong=[
        (changed(SCALE, "step %step", "step %least"), "trips overlap"),
        (FIXED, "Make it scalable"),
        (changed(SCALE, "step %step", "step %vscale"), "vscale"),
    ],
    hard_coded=changed(SCALE, "vector.vscale", "arith.constant 2 : index"),
    equivalent=EMPTY_TRIP,
)

DOT = """
func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %least = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %y, %c0 : memref<?xf32>
  %vscale = vector.vscale
  %step = arith.muli %least, %vscale : index
  %first = vector.broadcast %zero : f32 to vector<[4]xf32>
  %sums = scf.for %i = %c0 to %n step %step iter_args(%acc = %first) -> (vector<[4]xf32>) {
    %u = vector.transfer_read %x[%i], %zero : memref<?xf32>, vector<[4]xf32>
    %v = vector.transfer_read %y[%i], %zero : memref<?xf32>, vector<[4]xf32>
    %next = vector.fma %u, %v, %acc : vector<[4]xf32>
    scf.yield %next : vector<[4]xf32>
  }
  %sum = vector.reduction <add>, %sums : vector<[4]xf32> into f32
  %r = arith.addf %sum, %start : f32
  return %r : f32
}
"""
dot = Answers(
    right=[DOT, changed(DOT, "[4]", "[2]", "constant 4", "constant 2")],
    wrong=[
        (changed(DOT, "return %r", "return %sum"), "missing"),
        (changed(DOT, "return %r", "return %sum", "cast %zero", "cast %start"), "once for each"),
        (changed(DOT, "step %step", "step %least"), "vscale"),
    ],
    hard_coded=changed(DOT, "return %r", "return %start"),
    equivalent=EMPTY_TRIP,
)


def scaling(loops_of, factor=lambda rewriter: rewriter.op("vector.vscale").result, retype=True):
    def change(module):
        rewriter = ssalab.Rewriter()
        for loop in loops_of(module.walk()):
            rewriter.move_to(loop)
            loop.set_operand(2, rewriter.muli(factor(rewriter), loop.step))
        for value in (v for op in module.walk() for v in (*op.operands, *op.results)):
            if retype and str(value.type).startswith("vector"):
                value.type = replace(value.type, scalable=(True,))

    return change


def around_masks(ops):
    return {op.parent for op in ops if op.name == "vector.create_mask"}


def all_loops(ops):
    return [op for op in ops if op.name == "scf.for"]


make_scalable = Answers(
    right=[
        scaling(around_masks),
        scaling(lambda ops: [loop for loop in all_loops(ops) if loop.result.type.shape]),
    ],
    wrong=[
        (scaling(all_loops), "vscale"),
        (scaling(lambda ops: []), "vscale"),
        (scaling(lambda ops: [], retype=False), "Make it scalable"),
    ],
    hard_coded=scaling(around_masks, factor=lambda rewriter: 2),
)
