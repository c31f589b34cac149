module {
  func.func @one_thread(%cell: memref<1xi32>) {
    affine.parallel (%t) = (0) to (3) {
      affine.for %i = 0 to 2 {
        affine.if affine_set<(d0) : (d0 == 0)>(%t) {
          %old = affine.load %cell[0] : memref<1xi32>
          %new = arith.addi %old, %old : i32
          affine.store %new, %cell[0] : memref<1xi32>
        }
      }
    }
    return
  }
  func.func @freed(%never: i1) {
    %cell = memref.alloc() : memref<i32>
    memref.dealloc %cell : memref<i32>
    affine.for %i = 0 to 2 {
      scf.if %never {
        %old = memref.load %cell[] : memref<i32>
        memref.store %old, %cell[] : memref<i32>
      }
    }
    return
  }
  memref.global constant @fixed : memref<i32> = dense<1>
  func.func @constant(%never: i1) {
    affine.for %i = 0 to 2 {
      scf.if %never {
        %cell = memref.get_global @fixed : memref<i32>
        %old = memref.load %cell[] : memref<i32>
        memref.store %old, %cell[] : memref<i32>
      }
    }
    return
  }
}
