// passes: linalg-fuse-elementwise-ops
// %e is needed again by the division, so the fused operation yields it too.
func.func @softmax(%x: tensor<2x3xf32>, %zero: tensor<2xf32>) -> tensor<2x3xf32> {
  %blank = tensor.empty() : tensor<2x3xf32>
  %e = linalg.exp ins(%x : tensor<2x3xf32>) outs(%blank : tensor<2x3xf32>) -> tensor<2x3xf32>
  %sum = linalg.reduce { arith.addf } ins(%e : tensor<2x3xf32>) outs(%zero : tensor<2xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sum : tensor<2xf32>) outs(%blank : tensor<2x3xf32>) dimensions = [1]
  %p = linalg.div ins(%e, %wide : tensor<2x3xf32>, tensor<2x3xf32>) outs(%blank : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %p : tensor<2x3xf32>
}
// The producer's d0 is the consumer's d1, and it reads its own outs.
func.func @turned(%x: tensor<2x3xindex>, %y: tensor<3x2xindex>) -> tensor<3x2xindex> {
  %rows = linalg.map outs(%x : tensor<2x3xindex>) (%old: index) {
    %i = linalg.index 0 : index
    %new = arith.addi %old, %i : index
    linalg.yield %new : index
  }
  %r = linalg.transpose ins(%rows : tensor<2x3xindex>) outs(%y : tensor<3x2xindex>) permutation = [1, 0]
  return %r : tensor<3x2xindex>
}
// Without %ones, nothing would say how long the loop is.
func.func @only_bound(%one: f32, %like: tensor<?xf32>, %zero: tensor<f32>) -> tensor<f32> {
  %ones = linalg.fill ins(%one : f32) outs(%like : tensor<?xf32>) -> tensor<?xf32>
  %n = linalg.reduce { arith.addf } ins(%ones : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %n : tensor<f32>
}
// The producer reads memory that changes before the consumer runs.
func.func @reads(%m: memref<f32>, %new: f32, %x: tensor<2xf32>) -> tensor<2xf32> {
  %old = linalg.map outs(%x : tensor<2xf32>) (%unused: f32) {
    %held = memref.load %m[] : memref<f32>
    linalg.yield %held : f32
  }
  memref.store %new, %m[] : memref<f32>
  %r = linalg.add ins(%old, %x : tensor<2xf32>, tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
