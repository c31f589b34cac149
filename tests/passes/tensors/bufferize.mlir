// passes: one-shot-bufferize{bufferize-function-boundaries},free-buffers
func.func @edits(%x: i32, %y: i32) -> (tensor<2xi32>, i32) {
  %c0 = arith.constant 0 : index
  %a = tensor.splat %x : tensor<2xi32>
  %b = tensor.insert %y into %a[%c0] : tensor<2xi32>
  %steps = arith.constant dense<[1, 2]> : tensor<2xi32>
  %c = arith.addi %b, %steps : tensor<2xi32>
  %old = tensor.extract %a[%c0] : tensor<2xi32>
  return %c, %old : tensor<2xi32>, i32
}
func.func @either(%flag: i1, %x: f32, %y: f32) -> tensor<f32> {
  %a = tensor.from_elements %x : tensor<f32>
  %b = tensor.from_elements %y : tensor<f32>
  %r = arith.select %flag, %a, %b : tensor<f32>
  return %r : tensor<f32>
}
