// pipeline: promote-accumulators
// holds: count(ints(3, -1, 0, 8), False) == 2 and count(ints(), False) == 0
// holds: count(ints(1), True) == -1
func.func @count(%xs: memref<?xi32>, %negate: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = memref.dim %xs, %c0 : memref<?xi32>
  %found = memref.alloca() : memref<i32>
  memref.store %zero, %found[] : memref<i32>
  %end = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%k: index):
    %x = memref.load %xs[%k] : memref<?xi32>
    %positive = arith.cmpi sgt, %x, %zero : i32
    scf.if %positive {
      %old = memref.load %found[] : memref<i32>
      %new = arith.addi %old, %one : i32
      memref.store %new, %found[] : memref<i32>
    }
    %next = arith.addi %k, %c1 : index
    scf.yield %next : index
  }
  scf.if %negate {
    %plain = memref.load %found[] : memref<i32>
    %negated = arith.subi %zero, %plain : i32
    memref.store %negated, %found[] : memref<i32>
  }
  %result = memref.load %found[] : memref<i32>
  return %result : i32
}
