// pipeline: lower-affine
// prints: -3 7
func.func @main() {
  %top = affine.parallel (%i) = (-9) to (min(-2, 5)) step (3) reduce ("maximumf") -> f32 {
    %k = arith.index_cast %i : index to i32
    %x = arith.sitofp %k : i32 to f32
    affine.yield %x : f32
  }
  %once = affine.parallel () = () to () reduce ("assign") -> i32 {
    %seven = arith.constant 7 : i32
    affine.yield %seven : i32
  }
  vector.print %top : f32
  vector.print %once : i32
  return
}
