module {
  func.func @last(%lower: i8, %upper: i8, %step: i8) -> i8 {
    cf.br ^loop_i(%lower, %lower : i8, i8)
  ^loop_i(%i: i8, %seen: i8):
    %in_range = arith.cmpi slt, %i, %upper : i8
    cf.cond_br %in_range, ^body_i, ^exit_i(%seen : i8)
  ^body_i:
    %i_next = arith.addi %i, %step : i8
    %no_wrap = arith.cmpi slt, %i, %i_next : i8
    cf.cond_br %no_wrap, ^loop_i(%i_next, %i : i8, i8), ^exit_i(%i : i8)
  ^exit_i(%last: i8):
    return %last : i8
  }
  func.func @last_unsigned() -> i8 {
    %lower = arith.constant 50 : i8
    %upper = arith.constant -1 : i8
    %step = arith.constant 100 : i8
    cf.br ^loop_i(%lower, %lower : i8, i8)
  ^loop_i(%i: i8, %seen: i8):
    %in_range = arith.cmpi ult, %i, %upper : i8
    cf.cond_br %in_range, ^body_i, ^exit_i(%seen : i8)
  ^body_i:
    %i_next = arith.addi %i, %step : i8
    %no_wrap = arith.cmpi ult, %i, %i_next : i8
    cf.cond_br %no_wrap, ^loop_i(%i_next, %i : i8, i8), ^exit_i(%i : i8)
  ^exit_i(%last: i8):
    return %last : i8
  }
  func.func @too_early(%c: i1) {
    affine.for %i = 0 to 2 {
      scf.if %c {
      }
    }
    return
  }
}
