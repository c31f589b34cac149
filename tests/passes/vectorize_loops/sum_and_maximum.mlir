// vectorize-loops{width=4 interleave=2 reassociate}
func.func @f(%x: memref<11xf32>, %start: f32) -> (f32, f32) {
  %r:2 = affine.for %i = 0 to 11 iter_args(%sum = %start, %max = %start) -> (f32, f32) {
    %v = affine.load %x[%i] : memref<11xf32>
    %more = arith.addf %sum, %v : f32
    %higher = arith.maximumf %max, %v : f32
    affine.yield %more, %higher : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}
