module {
  func.func @f(%m: memref<8xi32>, %n: index) -> (i32, index, index) {
    %size = arith.constant 8 : index
    %x = affine.load %m[%n * 2 + 3] : memref<8xi32>
    return %x, %size, %n : i32, index, index
  }
}
