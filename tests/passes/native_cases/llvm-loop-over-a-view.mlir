// pipeline: convert-scf-to-cf,convert-to-llvm
memref.global "private" constant @table : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.5]]>
func.func @total(%x: memref<?xf32, strided<[3], offset: ?>>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32, strided<[3], offset: ?>>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (f32) {
    %v = memref.load %x[%i] : memref<?xf32, strided<[3], offset: ?>>
    %next = arith.addf %acc, %v : f32
    scf.yield %next : f32
  }
  return %sum : f32
}
func.func @main() {
  %c2 = arith.constant 2 : index
  %table = memref.get_global @table : memref<2x3xf32>
  %column = memref.subview %table[0, %c2] [%c2, 1] [1, 1] : memref<2x3xf32> to memref<?xf32, strided<[3], offset: ?>>
  %sum = call @total(%column) : (memref<?xf32, strided<[3], offset: ?>>) -> f32
  vector.print %sum : f32
  // prints: 9.5
  return
}
