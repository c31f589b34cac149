// pipeline: lower-affine
// holds: all(divide(x) == (x // 4, -(-x // 4), x % 4) for x in range(-9, 9))
// holds: odd_sum(ints(1, 2, 3, 4, 5), 9) == 6 and odd_sum(ints(1, 2, 3, 4, 5), 2) == 2
func.func @divide(%x: index) -> (index, index, index) {
  %down = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%x)
  %up = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%x)
  %rest = affine.apply affine_map<(d0) -> (d0 mod 4)>(%x)
  return %down, %up, %rest : index, index, index
}
func.func @odd_sum(%m: memref<5xi32>, %n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to min affine_map<()[s0] -> (s0, 4)>()[%n] step 2 iter_args(%acc = %zero) -> (i32) {
    %x = affine.load %m[%i + 1] : memref<5xi32>
    affine.if affine_set<(d0) : (d0 - 2 == 0)>(%i) {
      affine.store %zero, %m[0] : memref<5xi32>
    }
    %next = arith.addi %acc, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
