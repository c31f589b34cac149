module {
  func.func @f(%c: i1, %x: i32) -> i32 {
    cf.cond_br %c, ^work, ^end(%x : i32)
  ^work:
    %twice = arith.addi %x, %x : i32
    cf.br ^end(%twice : i32)
  ^end(%result: i32):
    return %result : i32
  }
}
