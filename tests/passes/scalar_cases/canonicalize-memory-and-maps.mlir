// pipeline: canonicalize
// holds: f(ints(*range(8)), 2) == (7, 8, 2)
func.func @f(%m: memref<8xi32>, %n: index) -> (i32, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %any = memref.cast %m : memref<8xi32> to memref<?xi32>
  %size = memref.dim %any, %c0 : memref<?xi32>
  %scratch = memref.alloc(%n) : memref<?xi32>
  %length = memref.dim %scratch, %c0 : memref<?xi32>
  %j = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%n)[%c1]
  %x = affine.load %any[%j * 2 + %c1] : memref<?xi32>
  memref.store %x, %scratch[%c0] : memref<?xi32>
  memref.dealloc %scratch : memref<?xi32>
  return %x, %size, %length : i32, index, index
}
