import numpy as np

import ssalab
from tests.grading.answers import Answers, changed

EMPTY_TRIP = {"*: upper bound +1": "One more trip would have no active lane."}

lanes = Answers(
    right=[(28, 32, 21, 24), np.array([28.0, 32, 21, 24])],
    wrong=[([15, 18, 21, 24], "last two elements"), ([10, 26, 42, 27], "lane to lane")],
    hard_coded=[0, 0, 0, 0],
)

lucky_lengths = Answers(
    right=[{8, 4}, frozenset([4.0, 8.0])],
    wrong=[(set(range(4, 10)), "five elements"), (set(range(1, 10)), "every lane")],
    hard_coded={1},
)

SQUARED_ERROR = """
func.func @f(%x: memref<?xf32>, %t: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %step = arith.constant 4 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %ts = vector.broadcast %t : f32 to vector<4xf32>
  %sums = scf.for %i = %c0 to %n step %step iter_args(%acc = %zeros) -> (vector<4xf32>) {
    %left = arith.subi %n, %i : index
    %mask = vector.create_mask %left : vector<4xi1>
    %v = vector.maskedload %x[%i], %mask, %ts
        : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %e = arith.subf %ts, %v : vector<4xf32>
    %next = vector.fma %e, %e, %acc : vector<4xf32>
    scf.yield %next : vector<4xf32>
  }
  %r = vector.reduction <add>, %sums : vector<4xf32> into f32
  return %r : f32
}
"""
squared_error = Answers(
    right=[SQUARED_ERROR, changed(SQUARED_ERROR, "<4x", "<8x", "constant 4", "constant 8")],
    wrong=[
        (changed(SQUARED_ERROR, "%mask, %ts", "%mask, %zeros"), "Each idle lane"),
        (changed(SQUARED_ERROR, "create_mask %left", "create_mask %n"), "out of bounds"),
        (changed(SQUARED_ERROR, "<4x", "<1x", "constant 4", "constant 1"), "four elements"),
    ],
    hard_coded=changed(SQUARED_ERROR, "return %r", "return %t"),
    equivalent={"%error: swap operands 0 and 1": "The error is squared.", **EMPTY_TRIP},
)

COUNT = """
func.func @f(%x: memref<?xf32>, %limit: f32) -> i32 {
  %c0 = arith.constant 0 : index
  %step = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %none = vector.broadcast %zero : i32 to vector<4xi32>
  %limits = vector.broadcast %limit : f32 to vector<4xf32>
  %counts = scf.for %i = %c0 to %n step %step iter_args(%acc = %none) -> (vector<4xi32>) {
    %left = arith.subi %n, %i : index
    %mask = vector.create_mask %left : vector<4xi1>
    %v = vector.maskedload %x[%i], %mask, %zeros
        : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %above = arith.cmpf ogt, %v, %limits : vector<4xf32>
    %counted = arith.andi %above, %mask : vector<4xi1>
    %ones = arith.extui %counted : vector<4xi1> to vector<4xi32>
    %next = arith.addi %acc, %ones : vector<4xi32>
    scf.yield %next : vector<4xi32>
  }
  %r = vector.reduction <add>, %counts : vector<4xi32> into i32
  return %r : i32
}
"""
count_above = Answers(
    right=[COUNT, changed(COUNT, "extui", "extsi", "addi", "subi")],
    wrong=[
        (changed(COUNT, "extui %counted", "extui %above"), "negative limit"),
        (changed(COUNT, "ogt", "oge"), "not above the limit"),
        (changed(COUNT, "extui", "extsi"), "true into -1"),
    ],
    hard_coded=changed(COUNT, "return %r", "return %zero"),
    equivalent=EMPTY_TRIP,
)


def unmasking(is_full, is_empty):
    @ssalab.pattern("vector.create_mask")
    def rewrite(mask, rewriter):
        active = ssalab.constant_value(mask.operands[0])
        for load in mask.result.users if active is not None else []:
            rewriter.move_to(load)
            if is_full(active, mask.result.type.shape[0]):
                plain = rewriter.op(
                    "vector.load", load.base, load.indices, types=[load.result.type]
                )
                rewriter.replace(load, plain.result)
            elif is_empty(active):
                rewriter.replace(load, load.pass_thru)

    return rewrite


unmask = Answers(
    right=[
        unmasking(lambda active, width: active >= width, lambda active: active < 1),
        [
            unmasking(lambda active, width: active >= width, lambda active: False),
            unmasking(lambda active, width: False, lambda active: active <= 0),
        ],
    ],
    wrong=[
        (unmasking(lambda active, width: active == width, lambda a: a <= 0), "every lane active"),
        (unmasking(lambda active, width: active >= width, lambda a: a == 0), "no lane active"),
        (unmasking(lambda active, width: active > 0, lambda a: a <= 0), "out of bounds"),
    ],
    hard_coded=unmasking(lambda active, width: active >= 4, lambda active: active <= 0),
)
