// passes: canonicalize
func.func @pure(%n: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %t = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %x = arith.addi %i, %n : index
    tensor.yield %x : index
  } : tensor<2x?xindex>
  %x = tensor.extract %t[%c1, %c1] : tensor<2x?xindex>
  %size = tensor.dim %t, %c1 : tensor<2x?xindex>
  return %x, %size : index, index
}
// Only the first extract comes before the store. The one in the loop does not, on the second trip.
func.func @reads(%m: memref<2xf32>, %new: f32) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %t = tensor.generate {
  ^bb0(%i: index):
    %x = memref.load %m[%i] : memref<2xf32>
    tensor.yield %x : f32
  } : tensor<2xf32>
  %early = tensor.extract %t[%c1] : tensor<2xf32>
  %late = affine.for %trip = 0 to 2 iter_args(%acc = %new) -> (f32) {
    %x = tensor.extract %t[%c1] : tensor<2xf32>
    memref.store %new, %m[%c1] : memref<2xf32>
    affine.yield %x : f32
  }
  return %early, %late : f32, f32
}
