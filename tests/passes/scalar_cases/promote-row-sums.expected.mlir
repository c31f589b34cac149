module {
  func.func @rows(%m: memref<?x?xi32>, %out: memref<?xi32> {llvm.noalias}) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = memref.dim %m, %c0 : memref<?x?xi32>
    %columns = memref.dim %m, %c1 : memref<?x?xi32>
    scf.for %i = %c0 to %rows step %c1 {
      %has_trips = arith.cmpi slt, %c0, %columns : index
      scf.if %has_trips {
        %0 = memref.load %out[%i] : memref<?xi32>
        %1 = scf.for %j = %c0 to %columns step %c1 iter_args(%old = %0) -> (i32) {
          %x = memref.load %m[%i, %j] : memref<?x?xi32>
          %new = arith.addi %old, %x : i32
          scf.yield %new : i32
        }
        memref.store %1, %out[%i] : memref<?xi32>
      }
    }
    return
  }
}
