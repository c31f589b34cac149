module {
  func.func @count(%xs: memref<?xi32>, %negate: i1) -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %n = memref.dim %xs, %c0 : memref<?xi32>
    %end, %plain = scf.while (%i = %c0, %found_acc = %zero) : (index, i32) -> (index, i32) {
      %more = arith.cmpi slt, %i, %n : index
      scf.condition(%more) %i, %found_acc : index, i32
    } do {
    ^bb0(%k: index, %old: i32):
      %x = memref.load %xs[%k] : memref<?xi32>
      %positive = arith.cmpi sgt, %x, %zero : i32
      %0 = scf.if %positive -> (i32) {
        %new = arith.addi %old, %one : i32
        scf.yield %new : i32
      } else {
        scf.yield %old : i32
      }
      %next = arith.addi %k, %c1 : index
      scf.yield %next, %0 : index, i32
    }
    %result = scf.if %negate -> (i32) {
      %negated = arith.subi %zero, %plain : i32
      scf.yield %negated : i32
    } else {
      scf.yield %plain : i32
    }
    return %result : i32
  }
}
