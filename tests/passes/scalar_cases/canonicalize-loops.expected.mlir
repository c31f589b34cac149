module {
  func.func @carried(%n: index, %x: i32) -> (i32, i32) {
    %sum = affine.for %i = 0 to %n iter_args(%s = %x) -> (i32) {
      %next = arith.addi %s, %x : i32
      affine.yield %next : i32
    }
    return %sum, %x : i32, i32
  }
  func.func @swapped(%n: index, %x: i32, %y: i32) -> i32 {
    %first, %second = affine.for %i = 0 to %n iter_args(%a = %x, %b = %y) -> (i32, i32) {
      affine.yield %b, %a : i32, i32
    }
    return %first : i32
  }
  func.func @known(%x: index, %c: i1) -> index {
    %i = arith.constant 5 : index
    %next = arith.addi %x, %i : index
    %chosen = arith.select %c, %next, %x : index
    return %chosen : index
  }
}
