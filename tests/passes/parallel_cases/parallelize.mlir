// pipeline: affine-parallelize{parallel-reductions}
// prints: 94 4
func.func @main() {
  %hundred = arith.constant 100 : i32
  %r:2 = affine.for %i = 0 to 4 iter_args(%left = %hundred, %bits = %hundred) -> (i32, i32) {
    %x = arith.index_cast %i : index to i32
    %less = arith.subi %left, %x overflow<nsw> : i32
    %four = arith.constant 4 : i32
    %mask = arith.ori %x, %four : i32
    %common = arith.andi %mask, %bits : i32
    affine.yield %less, %common : i32, i32
  }
  vector.print %r#0 : i32
  vector.print %r#1 : i32
  return
}
