// passes: linalg-generalize-named-ops
func.func @f(%a: tensor<2x3xi8>, %v: tensor<3xi32>, %w: tensor<2xi32>, %t: tensor<3x2xi8>) -> (tensor<2xi32>, tensor<3x2xi8>) {
  %y = linalg.matvec ins(%a, %v : tensor<2x3xi8>, tensor<3xi32>) outs(%w : tensor<2xi32>) -> tensor<2xi32>
  %z = linalg.transpose ins(%a : tensor<2x3xi8>) outs(%t : tensor<3x2xi8>) permutation = [1, 0]
  return %y, %z : tensor<2xi32>, tensor<3x2xi8>
}
