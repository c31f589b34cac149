module {
  func.func @gcd(%x: i32, %y: i32) -> i32 {
    cf.br ^test(%x, %y : i32, i32)
  ^test(%a: i32, %b: i32):
    %same = arith.cmpi eq, %a, %b : i32
    cf.cond_br %same, ^done, ^choose
  ^choose:
    %greater = arith.cmpi sgt, %a, %b : i32
    cf.cond_br %greater, ^left, ^right
  ^left:
    %less_a = arith.subi %a, %b : i32
    cf.br ^join(%less_a, %b : i32, i32)
  ^right:
    %less_b = arith.subi %b, %a : i32
    cf.br ^join(%a, %less_b : i32, i32)
  ^join(%a_1: i32, %b_1: i32):
    cf.br ^test(%a_1, %b_1 : i32, i32)
  ^done:
    return %a : i32
  }
}
