// passes: convert-shape-to-std
func.func @count(%t: tensor<*xf32>) -> index {
  %one = arith.constant 1 : index
  %shape = shape.shape_of %t : tensor<*xf32> -> tensor<?xindex>
  %count = shape.reduce(%shape, %one) : tensor<?xindex> -> index {
  ^bb0(%axis: index, %extent: index, %so_far: index):
    %next = arith.muli %so_far, %extent : index
    shape.yield %next : index
  }
  return %count : index
}
func.func @ranked(%point: tensor<f32>, %m: memref<?x3xf32>) -> (tensor<?xindex>, index) {
  %none = shape.shape_of %point : tensor<f32> -> tensor<?xindex>
  %two = shape.shape_of %m : memref<?x3xf32> -> tensor<2xindex>
  %count = shape.num_elements %two : tensor<2xindex> -> index
  return %none, %count : tensor<?xindex>, index
}
