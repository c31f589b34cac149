module {
  func.func @corner(%m: memref<?x?xf32>, %i: index, %pad: f32) -> vector<3x2xf32> {
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %0 = ub.poison : vector<3x2xf32>
    %v = scf.for %at = %c0 to %c3 step %c1 iter_args(%arg0 = %0) -> (vector<3x2xf32>) {
      %1 = arith.addi %i, %at : index
      %2 = memref.dim %m, %c0 : memref<?x?xf32>
      %3 = arith.cmpi ult, %1, %2 : index
      %4 = memref.dim %m, %c1 : memref<?x?xf32>
      %5 = arith.subi %4, %i : index
      %6 = arith.select %3, %5, %c0 : index
      %7 = vector.create_mask %6 : vector<2xi1>
      %8 = vector.broadcast %pad : f32 to vector<2xf32>
      %9 = vector.maskedload %m[%1, %i], %7, %8 : memref<?x?xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
      %10 = vector.insert %9, %arg0[%at] : vector<2xf32> into vector<3x2xf32>
      scf.yield %10 : vector<3x2xf32>
    }
    return %v : vector<3x2xf32>
  }
  func.func @column(%m: memref<2x2xf32>, %i: index, %pad: f32) -> vector<3xf32> {
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %0 = ub.poison : vector<3xf32>
    %v = scf.for %at = %c0 to %c3 step %c1 iter_args(%arg0 = %0) -> (vector<3xf32>) {
      %1 = arith.addi %i, %at : index
      %2 = arith.cmpi ult, %1, %c2 : index
      %3 = scf.if %2 -> (f32) {
        %4 = memref.load %m[%1, %i] : memref<2x2xf32>
        scf.yield %4 : f32
      } else {
        scf.yield %pad : f32
      }
      %5 = vector.insert %3, %arg0[%at] : f32 into vector<3xf32>
      scf.yield %5 : vector<3xf32>
    }
    return %v : vector<3xf32>
  }
}
