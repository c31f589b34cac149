module {
  func.func @rows(%m: memref<2x2xi32>, %out: memref<2xi32>) {
    %zero = arith.constant 0 : i32
    affine.for %i = 0 to 2 {
      %total = affine.for %j = 0 to 2 iter_args(%old = %zero) -> (i32) {
        %x = affine.load %m[%i, %j] : memref<2x2xi32>
        %new = arith.addi %old, %x : i32
        affine.yield %new : i32
      }
      affine.store %total, %out[%i] : memref<2xi32>
    }
    return
  }
}
