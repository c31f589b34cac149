module {
  func.func @f(%x: memref<?xf32>, %limit: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    %c4 = arith.constant 4 : index
    %vscale = vector.vscale
    %lanes = arith.muli %vscale, %c4 : index
    %zeros = arith.constant dense<0.0> : vector<[4]xf32>
    %limit_lanes = vector.broadcast %limit : f32 to vector<[4]xf32>
    %none = arith.constant dense<false> : vector<[4]xi1>
    scf.for %i = %c0 to %n step %lanes {
      %left = arith.subi %n, %i : index
      %mask = vector.create_mask %left : vector<[4]xi1>
      %v = vector.maskedload %x[%i], %mask, %zeros : memref<?xf32>, vector<[4]xi1>, vector<[4]xf32> into vector<[4]xf32>
      %is_high = arith.cmpf ogt, %v, %limit_lanes : vector<[4]xf32>
      %then = arith.select %mask, %is_high, %none : vector<[4]xi1>, vector<[4]xi1>
      vector.maskedstore %x[%i], %then, %limit_lanes : memref<?xf32>, vector<[4]xi1>, vector<[4]xf32>
    }
    return
  }
}
