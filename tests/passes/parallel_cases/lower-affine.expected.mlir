module {
  func.func @main() {
    %c-9 = arith.constant -9 : index
    %c-2 = arith.constant -2 : index
    %c5 = arith.constant 5 : index
    %0 = arith.minsi %c-2, %c5 : index
    %c3 = arith.constant 3 : index
    %cst = arith.constant 0xFF800000 : f32
    %top = scf.parallel (%i) = (%c-9) to (%0) step (%c3) init (%cst) -> f32 {
      %k = arith.index_cast %i : index to i32
      %x = arith.sitofp %k : i32 to f32
      scf.reduce(%x : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %1 = arith.maximumf %lhs, %rhs : f32
        scf.reduce.return %1 : f32
      }
    }
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c1_1 = arith.constant 1 : index
    %2 = ub.poison : i32
    %once = scf.parallel (%arg0) = (%c0) to (%c1) step (%c1_1) init (%2) -> i32 {
      %seven = arith.constant 7 : i32
      scf.reduce(%seven : i32) {
      ^bb0(%lhs: i32, %rhs: i32):
        scf.reduce.return %rhs : i32
      }
    }
    vector.print %top : f32
    vector.print %once : i32
    return
  }
}
