module {
  func.func @through(%v: vector<2x2xf32>, %a: f32, %b: f32) -> (f32, f32) {
    %second = vector.extract %v[0, 1] : f32 from vector<2x2xf32>
    return %a, %second : f32, f32
  }
  func.func @masks(%x: memref<?xf32>, %i: index) -> vector<4xf32> {
    %v = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
    return %v : vector<4xf32>
  }
  func.func @scalable(%x: memref<?xf32>, %i: index) -> vector<[4]xf32> {
    %c4 = arith.constant 4 : index
    %zeros = arith.constant dense<0.0> : vector<[4]xf32>
    %four = vector.create_mask %c4 : vector<[4]xi1>
    %v = vector.maskedload %x[%i], %four, %zeros : memref<?xf32>, vector<[4]xi1>, vector<[4]xf32> into vector<[4]xf32>
    return %v : vector<[4]xf32>
  }
}
