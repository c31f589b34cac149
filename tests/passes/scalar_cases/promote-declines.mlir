// pipeline: promote-accumulators
// remark: %acc may alias %input .*%acc: memref<2xi32> \{llvm.noalias\}
// remark: %cell escapes to the call of @double
// remark: may never store to it, and then it may be out of bounds
// remark: affine.load on line \d+ may touch the same element
// holds: aliased(both := ints(1, 5), both) is None and list(both) == [7, 5]
// holds: escapes() == 6
// holds: seldom(ints(), False) is None
// holds: same_array(both := ints(1, 5)) is None and list(both) == [7, 5]
func.func @aliased(%input: memref<2xi32>, %acc: memref<2xi32>) {
  affine.for %i = 0 to 2 {
    %x = affine.load %input[%i] : memref<2xi32>
    %old = affine.load %acc[0] : memref<2xi32>
    %new = arith.addi %old, %x : i32
    affine.store %new, %acc[0] : memref<2xi32>
  }
  return
}
func.func @double(%m: memref<i32>) {
  %x = memref.load %m[] : memref<i32>
  %y = arith.addi %x, %x : i32
  memref.store %y, %m[] : memref<i32>
  return
}
func.func @escapes() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %cell = memref.alloca() : memref<i32>
  memref.store %zero, %cell[] : memref<i32>
  affine.for %i = 0 to 2 {
    %old = memref.load %cell[] : memref<i32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %cell[] : memref<i32>
    func.call @double(%cell) : (memref<i32>) -> ()
  }
  %result = memref.load %cell[] : memref<i32>
  return %result : i32
}
func.func @seldom(%out: memref<?xi32>, %wanted: i1) {
  affine.for %i = 0 to 2 {
    scf.if %wanted {
      %old = affine.load %out[0] : memref<?xi32>
      %new = arith.addi %old, %old : i32
      affine.store %new, %out[0] : memref<?xi32>
    }
  }
  return
}
func.func @same_array(%m: memref<2xi32>) {
  affine.for %i = 0 to 2 {
    %x = affine.load %m[%i] : memref<2xi32>
    %old = affine.load %m[0] : memref<2xi32>
    %new = arith.addi %old, %x : i32
    affine.store %new, %m[0] : memref<2xi32>
  }
  return
}
