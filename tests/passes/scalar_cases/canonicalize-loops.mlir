// pipeline: canonicalize
// holds: carried(3, 2) == (8, 2) and carried(0, 2) == (2, 2)
// holds: swapped(1, 1, 2) == 2 and swapped(2, 1, 2) == 1
// holds: known(10, True) == 15 and known(10, False) == 10
func.func @carried(%n: index, %x: i32) -> (i32, i32) {
  %sum, %unread, %same = affine.for %i = 0 to %n iter_args(%s = %x, %u = %x, %k = %x) -> (i32, i32, i32) {
    %s2, %u2 = affine.for %j = 0 to 1 iter_args(%t = %s, %v = %u) -> (i32, i32) {
      %next = arith.addi %t, %k : i32
      %square = arith.muli %v, %v : i32
      affine.yield %next, %square : i32, i32
    }
    affine.yield %s2, %u2, %k : i32, i32, i32
  }
  return %sum, %same : i32, i32
}
func.func @swapped(%n: index, %x: i32, %y: i32) -> i32 {
  %first, %second = affine.for %i = 0 to %n iter_args(%a = %x, %b = %y) -> (i32, i32) {
    affine.yield %b, %a : i32, i32
  }
  return %first : i32
}
func.func @known(%x: index, %c: i1) -> index {
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %true = arith.constant true
  %none = scf.for %i = %c6 to %c5 step %c5 iter_args(%a = %x) -> (index) {
    scf.yield %i : index
  }
  %once = scf.if %true -> (index) {
    %r = scf.for %i = %c5 to %c6 step %c5 iter_args(%a = %none) -> (index) {
      %next = arith.addi %a, %i : index
      scf.yield %next : index
    }
    scf.yield %r : index
  } else {
    scf.yield %c6 : index
  }
  %chosen = scf.if %c -> (index) {
    scf.yield %once : index
  } else {
    scf.yield %x : index
  }
  return %chosen : index
}
