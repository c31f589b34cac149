// pipeline: promote-accumulators
// holds: fibonacci(pair := ints(0, 1), 10) is None and list(pair) == [55, 89]
// holds: fibonacci(pair := ints(4, 5), 0) is None and list(pair) == [4, 5]
func.func @fibonacci(%pair: memref<2xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %a = affine.load %pair[0] : memref<2xi32>
    %b = affine.load %pair[1] : memref<2xi32>
    %sum = arith.addi %a, %b : i32
    affine.store %b, %pair[0] : memref<2xi32>
    affine.store %sum, %pair[1] : memref<2xi32>
  }
  return
}
