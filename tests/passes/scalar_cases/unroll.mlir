// pipeline: affine-loop-unroll{unroll-factor=2}
// remark: it makes only 1 trip
// holds: fixed() == 1 + 3 + 5 + 7 + 9
// holds: all(between(a, b) == sum(range(a, b)) for a in range(-3, 4) for b in range(-3, 4))
// holds: between(1, -2**63) == 0
func.func @fixed() -> index {
  %c0 = arith.constant 0 : index
  %sum = affine.for %i = 1 to 10 step 2 iter_args(%acc = %c0) -> (index) {
    %next = arith.addi %acc, %i : index
    affine.yield %next : index
  }
  affine.for %i = 0 to 1 {
  }
  return %sum : index
}
func.func @between(%a: index, %b: index) -> index {
  %c0 = arith.constant 0 : index
  %sum = affine.for %i = %a to %b iter_args(%acc = %c0) -> (index) {
    %next = arith.addi %acc, %i : index
    affine.yield %next : index
  }
  return %sum : index
}
