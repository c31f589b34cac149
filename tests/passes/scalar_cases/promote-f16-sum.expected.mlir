module {
  func.func @total(%input: memref<1x1000xf16>) -> f16 {
    %zero = arith.constant 0.0 : f16
    %total = affine.for %i = 0 to 1 iter_args(%sum_acc = %zero) -> (f16) {
      %0 = affine.for %j = 0 to 1000 iter_args(%old = %sum_acc) -> (f16) {
        %x = affine.load %input[%i, %j] : memref<1x1000xf16>
        %new = arith.addf %old, %x : f16
        affine.yield %new : f16
      }
      affine.yield %0 : f16
    }
    return %total : f16
  }
}
