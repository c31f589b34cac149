module {
  func.func @integers(%x: i8) -> (i8, i8, i8, i1) {
    %c3_i8 = arith.constant 3 : i8
    %wrapped = arith.constant -128 : i8
    %sure = arith.constant true
    %three_more = arith.addi %x, %c3_i8 : i8
    return %three_more, %wrapped, %x, %sure : i8, i8, i8, i1
  }
  func.func @floats(%x: f16) -> (f16, f16, f16, i1, f16) {
    %zero = arith.constant 0.0 : f16
    %rounded = arith.constant 2048.0 : f16
    %stays = arith.addf %x, %zero : f16
    %maybe_nan = arith.mulf %x, %zero : f16
    %not_nan = arith.cmpf oeq, %x, %x : f16
    return %stays, %x, %maybe_nan, %not_nan, %rounded : f16, f16, f16, i1, f16
  }
  func.func @guarded(%go: i1) -> i32 {
    %zero = arith.constant 0 : i32
    %forty = arith.constant 40 : i32
    %r = scf.if %go -> (i32) {
      %fault = arith.divsi %forty, %zero : i32
      %poison = arith.shli %forty, %forty : i32
      %both = arith.addi %fault, %poison : i32
      scf.yield %both : i32
    } else {
      scf.yield %zero : i32
    }
    return %r : i32
  }
}
