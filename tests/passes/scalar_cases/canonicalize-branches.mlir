// pipeline: canonicalize
// holds: f(True, 3) == 6 and f(False, 3) == 3
func.func @f(%c: i1, %x: i32) -> i32 {
  %false = arith.constant false
  cf.cond_br %false, ^never, ^start(%x : i32)
^never:
  vector.print %x : i32
  cf.br ^start(%x : i32)
^start(%y: i32):
  cf.cond_br %c, ^work, ^hop(%y : i32)
^work:
  %twice = arith.addi %y, %y : i32
  cf.br ^end(%twice, %twice : i32, i32)
^hop(%z: i32):
  cf.br ^end(%z, %x : i32, i32)
^end(%result: i32, %unread: i32):
  return %result : i32
^spin:
  cf.br ^spin
}
