// vectorize-loops{scalable}
func.func @f(%x: memref<?xf32>, %limit: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %x[%i] : memref<?xf32>
    %is_high = arith.cmpf ogt, %v, %limit : f32
    scf.if %is_high {
      memref.store %limit, %x[%i] : memref<?xf32>
    }
  }
  return
}
