// pipeline: convert-to-llvm
func.func @split(%a: i32, %b: i32) -> (i32, i1) {
  %floor = arith.floordivsi %a, %b : i32
  %less = arith.cmpi slt, %a, %b : i32
  return %floor, %less : i32, i1
}
func.func @main() {
  %a = arith.constant -7 : i32
  %b = arith.constant 2 : i32
  %floor, %less = call @split(%a, %b) : (i32, i32) -> (i32, i1)
  %flag = memref.alloc() : memref<i1>
  memref.store %less, %flag[] : memref<i1>
  %again = memref.load %flag[] : memref<i1>
  memref.dealloc %flag : memref<i1>
  %half = arith.constant 1.5 : bf16
  vector.print %floor : i32
  vector.print %again : i1
  vector.print %half : bf16
  // prints: -4
  // prints: 1
  // prints: 1.5
  return
}
