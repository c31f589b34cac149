// pipeline: mem2reg
// remark: %inner stays in memory, as it is used inside the scf.if .*convert-scf-to-cf
// remark: %viewed stays in memory, as it escapes to the memref.cast
// holds: sometimes_set(True, 3) == 3 and kept(True, 4) == 4
func.func @sometimes_set(%set: i1, %x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  cf.cond_br %set, ^set, ^read
^set:
  memref.store %x, %cell[] : memref<i32>
  cf.br ^read
^unreachable:
  %stale = memref.load %cell[] : memref<i32>
  memref.store %stale, %cell[] : memref<i32>
  cf.br ^read
^read:
  %value = memref.load %cell[] : memref<i32>
  return %value : i32
}
func.func @kept(%set: i1, %x: i32) -> i32 {
  %inner = memref.alloca() : memref<i32>
  %viewed = memref.alloca() : memref<1xi32>
  %view = memref.cast %viewed : memref<1xi32> to memref<?xi32>
  scf.if %set {
    memref.store %x, %inner[] : memref<i32>
  }
  %value = memref.load %inner[] : memref<i32>
  return %value : i32
}
