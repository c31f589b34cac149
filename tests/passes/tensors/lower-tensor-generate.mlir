// passes: lower-tensor-generate
func.func @table(%m: index, %n: index) -> tensor<?x3x?xindex> {
  %t = tensor.generate %m, %n {
  ^bb0(%i: index, %j: index, %k: index):
    %ij = arith.muli %i, %j : index
    %x = arith.subi %ij, %k : index
    tensor.yield %x : index
  } : tensor<?x3x?xindex>
  return %t : tensor<?x3x?xindex>
}
func.func @point(%x: f32) -> tensor<f32> {
  %t = tensor.generate { tensor.yield %x : f32 } : tensor<f32>
  return %t : tensor<f32>
}
