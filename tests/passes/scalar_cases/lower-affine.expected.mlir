module {
  func.func @divide(%x: index) -> (index, index, index) {
    %c4 = arith.constant 4 : index
    %down = arith.floordivsi %x, %c4 : index
    %c4_1 = arith.constant 4 : index
    %up = arith.ceildivsi %x, %c4_1 : index
    %c4_2 = arith.constant 4 : index
    %0 = arith.remsi %x, %c4_2 : index
    %c0 = arith.constant 0 : index
    %1 = arith.cmpi slt, %0, %c0 : index
    %2 = arith.addi %0, %c4_2 : index
    %rest = arith.select %1, %2, %0 : index
    return %down, %up, %rest : index, index, index
  }
  func.func @odd_sum(%m: memref<5xi32>, %n: index) -> i32 {
    %zero = arith.constant 0 : i32
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %0 = arith.minsi %n, %c4 : index
    %c2 = arith.constant 2 : index
    %sum = scf.for %i = %c0 to %0 step %c2 iter_args(%acc = %zero) -> (i32) {
      %c1 = arith.constant 1 : index
      %1 = arith.addi %i, %c1 : index
      %x = memref.load %m[%1] : memref<5xi32>
      %c-2 = arith.constant -2 : index
      %2 = arith.addi %i, %c-2 : index
      %c0_1 = arith.constant 0 : index
      %3 = arith.cmpi eq, %2, %c0_1 : index
      scf.if %3 {
        %c0_2 = arith.constant 0 : index
        memref.store %zero, %m[%c0_2] : memref<5xi32>
      }
      %next = arith.addi %acc, %x : i32
      scf.yield %next : i32
    }
    return %sum : i32
  }
}
