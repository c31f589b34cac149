module {
  func.func @sometimes_set(%set: i1, %x: i32) -> i32 {
    %stale = ub.poison : i32
    cf.cond_br %set, ^set, ^read(%stale : i32)
  ^set:
    cf.br ^read(%x : i32)
  ^unreachable:
    cf.br ^read(%stale : i32)
  ^read(%cell: i32):
    return %cell : i32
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
}
