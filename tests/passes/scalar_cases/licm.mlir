// pipeline: loop-invariant-code-motion
// remark: arith.divsi stays in its loop, as it can fault
// holds: f(2, 6, 3) == 4 * (18 + 9 + 2) and f(0, 6, 0) == 0
func.func @f(%n: index, %a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to %n iter_args(%outer = %zero) -> (i32) {
    %row = affine.for %j = 0 to 2 iter_args(%acc = %outer) -> (i32) {
      %two = arith.constant 2 : i32
      %product = arith.muli %a, %b : i32
      %half = arith.divsi %product, %two : i32
      %quotient = arith.divsi %a, %b : i32
      %fixed = arith.addi %product, %half : i32
      %term = arith.addi %fixed, %quotient : i32
      %next = arith.addi %acc, %term : i32
      affine.yield %next : i32
    }
    affine.yield %row : i32
  }
  return %total : i32
}
