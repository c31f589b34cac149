// pipeline: insert-checks
func.func @count_down(%cell: memref<i64>) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %left = memref.load %cell[] : memref<i64>
  %less = arith.subi %left, %one : i64
  memref.store %less, %cell[] : memref<i64>
  vector.print %left : i64
  %more = arith.cmpi sgt, %less, %zero : i64
  scf.if %more {
    func.call @count_down(%cell) : (memref<i64>) -> ()
  } else {
    memref.dealloc %cell : memref<i64>
  }
  return
}
func.func @main() {
  %two = arith.constant 2 : i64
  %cell = memref.alloc() : memref<i64>
  memref.store %two, %cell[] : memref<i64>
  call @count_down(%cell) : (memref<i64>) -> ()
  // prints: 2
  // prints: 1
  return
}
