// pipeline: promote-accumulators
// holds: total(np.full((1, 1000), 0.1, np.float16)) == 105.1875
func.func @total(%input: memref<1x1000xf16>) -> f16 {
  %zero = arith.constant 0.0 : f16
  %sum = memref.alloc() : memref<1xf16>
  affine.store %zero, %sum[0] : memref<1xf16>
  affine.for %i = 0 to 1 {
    affine.for %j = 0 to 1000 {
      %x = affine.load %input[%i, %j] : memref<1x1000xf16>
      %old = affine.load %sum[%i] : memref<1xf16>
      %new = arith.addf %old, %x : f16
      affine.store %new, %sum[%i] : memref<1xf16>
    }
  }
  %total = affine.load %sum[0] : memref<1xf16>
  memref.dealloc %sum : memref<1xf16>
  return %total : f16
}
