module {
  func.func @fixed() -> index {
    %c0 = arith.constant 0 : index
    %0 = affine.for %i = 1 to 9 step 4 iter_args(%acc = %c0) -> (index) {
      %next = arith.addi %acc, %i : index
      %i_1 = affine.apply affine_map<(d0) -> (d0 + 2)>(%i)
      %next_1 = arith.addi %next, %i_1 : index
      affine.yield %next_1 : index
    }
    %c9 = arith.constant 9 : index
    %next = arith.addi %0, %c9 : index
    affine.for %i = 0 to 1 {
    }
    return %next : index
  }
  func.func @between(%a: index, %b: index) -> index {
    %c0 = arith.constant 0 : index
    %0 = affine.for %i = %a to min affine_map<()[s0, s1] -> (s0 + ((s1 - s0) floordiv 2) * 2, s1)>()[%a, %b] step 2 iter_args(%acc = %c0) -> (index) {
      %next = arith.addi %acc, %i : index
      %i_1 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
      %next_1 = arith.addi %next, %i_1 : index
      affine.yield %next_1 : index
    }
    %sum = affine.for %i = max affine_map<()[s0, s1] -> (s0 + ((s1 - s0) floordiv 2) * 2, s0)>()[%a, %b] to %b iter_args(%acc = %0) -> (index) {
      %next = arith.addi %acc, %i : index
      affine.yield %next : index
    }
    return %sum : index
  }
}
