// pipeline: promote-accumulators
// holds: rows(np.ones((2, 3), np.int32), out := ints(10, 20)) is None and list(out) == [13, 23]
// holds: rows(np.ones((2, 0), np.int32), ints()) is None
func.func @rows(%m: memref<?x?xi32>, %out: memref<?xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xi32>
  %columns = memref.dim %m, %c1 : memref<?x?xi32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %x = memref.load %m[%i, %j] : memref<?x?xi32>
      %old = memref.load %out[%i] : memref<?xi32>
      %new = arith.addi %old, %x : i32
      memref.store %new, %out[%i] : memref<?xi32>
    }
  }
  return
}
