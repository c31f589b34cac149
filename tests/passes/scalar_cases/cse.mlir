// pipeline: cse
// holds: f(ints(1), 5, 3, True) == (8, 8, 2, -2, 1, 1, 5, 15)
func.func @f(%m: memref<1xi32>, %x: i32, %y: i32, %c: i1) -> (i32, i32, i32, i32, i32, i32, i32, i32) {
  %sum = arith.addi %x, %y : i32
  %inner = scf.if %c -> (i32) {
    %flipped = arith.addi %y, %x : i32
    scf.yield %flipped : i32
  } else {
    %hidden = arith.muli %x, %y : i32
    scf.yield %hidden : i32
  }
  %product = arith.muli %x, %y : i32
  %minus = arith.subi %x, %y : i32
  %opposite = arith.subi %y, %x : i32
  %first = affine.load %m[0] : memref<1xi32>
  %second = affine.load %m[0] : memref<1xi32>
  scf.if %c {
    affine.store %x, %m[0] : memref<1xi32>
  }
  %third = affine.load %m[0] : memref<1xi32>
  return %sum, %inner, %minus, %opposite, %first, %second, %third, %product : i32, i32, i32, i32, i32, i32, i32, i32
}
