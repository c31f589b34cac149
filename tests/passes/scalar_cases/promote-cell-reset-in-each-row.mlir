// pipeline: promote-accumulators
// holds: rows(np.int32([[1, 2], [3, 4]]), out := ints(0, 0)) is None and list(out) == [3, 7]
func.func @rows(%m: memref<2x2xi32>, %out: memref<2xi32>) {
  %zero = arith.constant 0 : i32
  %cell = memref.alloca() : memref<1xi32>
  affine.for %i = 0 to 2 {
    affine.store %zero, %cell[0] : memref<1xi32>
    affine.for %j = 0 to 2 {
      %x = affine.load %m[%i, %j] : memref<2x2xi32>
      %old = affine.load %cell[0] : memref<1xi32>
      %new = arith.addi %old, %x : i32
      affine.store %new, %cell[0] : memref<1xi32>
    }
    %total = affine.load %cell[0] : memref<1xi32>
    affine.store %total, %out[%i] : memref<2xi32>
  }
  return
}
