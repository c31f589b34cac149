module {
  func.func @main() {
    %hundred = arith.constant 100 : i32
    %c0_i32 = arith.constant 0 : i32
    %left, %bits = affine.parallel (%i) = (0) to (4) reduce ("addi", "andi") -> (i32, i32) {
      %x = arith.index_cast %i : index to i32
      %less = arith.subi %c0_i32, %x : i32
      %four = arith.constant 4 : i32
      %mask = arith.ori %x, %four : i32
      affine.yield %less, %mask : i32, i32
    }
    %r_0 = arith.addi %hundred, %left : i32
    %r_1 = arith.andi %hundred, %bits : i32
    vector.print %r_0 : i32
    vector.print %r_1 : i32
    return
  }
}
