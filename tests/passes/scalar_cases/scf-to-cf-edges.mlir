// pipeline: convert-scf-to-cf
// remark: scf.if stays, as affine.for can hold only one block .*lower-affine
// holds: last(100, 127, 20) == 120 and last(-128, 127, 127) == 126 and last(5, 5, 1) == 5
// holds: last_unsigned() == 250 - 256
// holds: too_early(True) is None
func.func @last(%lower: i8, %upper: i8, %step: i8) -> i8 {
  %last = scf.for %i = %lower to %upper step %step iter_args(%seen = %lower) -> (i8) : i8 {
    scf.yield %i : i8
  }
  return %last : i8
}
func.func @last_unsigned() -> i8 {
  %lower = arith.constant 50 : i8
  %upper = arith.constant 255 : i8
  %step = arith.constant 100 : i8
  %last = scf.for unsigned %i = %lower to %upper step %step iter_args(%seen = %lower) -> (i8) : i8 {
    scf.yield %i : i8
  }
  return %last : i8
}
func.func @too_early(%c: i1) {
  affine.for %i = 0 to 2 {
    scf.if %c {
    }
  }
  return
}
