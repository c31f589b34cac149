// pipeline: canonicalize
// holds: through(floats(1, 2, 3, 4).reshape(2, 2), 5, 6) == (5, 2)
// holds: masks(floats(1, 2, 3, 4, 5, 6), 0).tolist() == [1, 2, 3, 4]
// holds: scalable(floats(1, 2, 3, 4), 0).tolist() == [1, 2, 3, 4, 0, 0, 0, 0]
func.func @through(%v: vector<2x2xf32>, %a: f32, %b: f32) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %t = vector.transpose %v, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  %back = vector.transpose %t, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  %one = vector.insert %a, %v[0, 0] : f32 into vector<2x2xf32>
  %two = vector.insert %b, %one[%c1, 0] : f32 into vector<2x2xf32>
  %first = vector.extract %two[0, 0] : f32 from vector<2x2xf32>
  %second = vector.extract %back[0, %c1] : f32 from vector<2x2xf32>
  return %first, %second : f32, f32
}
func.func @masks(%x: memref<?xf32>, %i: index) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %none = vector.create_mask %c0 : vector<4xi1>
  %all = vector.create_mask %c4 : vector<4xi1>
  vector.maskedstore %x[%i], %none, %zeros : memref<?xf32>, vector<4xi1>, vector<4xf32>
  %v = vector.maskedload %x[%i], %all, %zeros : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %v : vector<4xf32>
}
// Four lanes are not all the lanes of a scalable vector.
func.func @scalable(%x: memref<?xf32>, %i: index) -> vector<[4]xf32> {
  %c4 = arith.constant 4 : index
  %zeros = arith.constant dense<0.0> : vector<[4]xf32>
  %four = vector.create_mask %c4 : vector<[4]xi1>
  %v = vector.maskedload %x[%i], %four, %zeros : memref<?xf32>, vector<[4]xi1>, vector<[4]xf32> into vector<[4]xf32>
  return %v : vector<[4]xf32>
}
