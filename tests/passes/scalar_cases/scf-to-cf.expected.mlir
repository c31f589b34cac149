module {
  func.func @total(%xs: memref<?xi32>) -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %n = memref.dim %xs, %c0 : memref<?xi32>
    cf.br ^loop_i(%c0, %zero : index, i32)
  ^loop_i(%i: index, %acc: i32):
    %in_range = arith.cmpi slt, %i, %n : index
    cf.cond_br %in_range, ^body_i, ^exit_i
  ^body_i:
    %x = memref.load %xs[%i] : memref<?xi32>
    %positive = arith.cmpi sgt, %x, %zero : i32
    cf.cond_br %positive, ^then, ^else
  ^then:
    %more = arith.addi %acc, %x : i32
    cf.br ^join(%more : i32)
  ^else:
    cf.br ^join(%acc : i32)
  ^join(%next: i32):
    %i_next = arith.addi %i, %c1 : index
    cf.br ^loop_i(%i_next, %next : index, i32)
  ^exit_i:
    return %acc : i32
  }
  func.func @halve(%start: i32) -> i32 {
    %one = arith.constant 1 : i32
    cf.br ^while(%start : i32)
  ^while(%x: i32):
    %low = arith.andi %x, %one : i32
    %even = arith.cmpi ne, %low, %one : i32
    cf.cond_br %even, ^do(%x : i32), ^exit
  ^do(%y: i32):
    cf.br ^shift
  ^shift:
    %shifted = arith.shrui %y, %one : i32
    cf.br ^join(%shifted : i32)
  ^join(%half: i32):
    cf.br ^while(%half : i32)
  ^exit:
    return %x : i32
  }
}
