// pipeline: canonicalize
// holds: integers(5) == (8, -128, 5, True)
// holds: str(floats(-0.0)[0]) == "0.0" and isnan(floats(inf)[2]) and floats(1.0)[4] == 2048
// holds: guarded(False) == 0
func.func @integers(%x: i8) -> (i8, i8, i8, i1) {
  %one = arith.constant 1 : i8
  %two = arith.constant 2 : i8
  %top = arith.constant 127 : i8
  %a = arith.addi %one, %x : i8
  %three_more = arith.addi %a, %two : i8
  %wrapped = arith.addi %top, %one : i8
  %wide = arith.extsi %x : i8 to i32
  %back = arith.trunci %wide : i32 to i8
  %same = arith.muli %back, %one : i8
  %sure = arith.cmpi sle, %x, %same : i8
  return %three_more, %wrapped, %same, %sure : i8, i8, i8, i1
}
func.func @floats(%x: f16) -> (f16, f16, f16, i1, f16) {
  %zero = arith.constant 0.0 : f16
  %minus_zero = arith.constant -0.0 : f16
  %one = arith.constant 1.0 : f16
  %big = arith.constant 2048.0 : f16
  %stays = arith.addf %x, %zero : f16
  %goes = arith.addf %minus_zero, %x : f16
  %maybe_nan = arith.mulf %x, %zero : f16
  %not_nan = arith.cmpf oeq, %x, %x : f16
  %rounded = arith.addf %big, %one : f16
  return %stays, %goes, %maybe_nan, %not_nan, %rounded : f16, f16, f16, i1, f16
}
func.func @guarded(%go: i1) -> i32 {
  %zero = arith.constant 0 : i32
  %r = scf.if %go -> (i32) {
    %forty = arith.constant 40 : i32
    %fault = arith.divsi %forty, %zero : i32
    %poison = arith.shli %forty, %forty : i32
    %both = arith.addi %fault, %poison : i32
    scf.yield %both : i32
  } else {
    %again = arith.constant 0 : i32
    scf.yield %again : i32
  }
  return %r : i32
}
