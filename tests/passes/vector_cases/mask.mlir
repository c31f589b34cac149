// pipeline: lower-vector-mask
// holds: largest(floats(-3, -2, -1, -9), 2) == -2
// holds: read(floats(1, 2, 3), 2, floats(7, 7, 7, 7)).tolist() == [1, 2, 7, 7]
func.func @largest(%v: vector<4xf32>, %n: index) -> f32 {
  %on = vector.create_mask %n : vector<4xi1>
  %top = vector.mask %on { vector.reduction <maximumf>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %top : f32
}
func.func @read(%x: memref<?xf32>, %n: index, %idle: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %on = vector.create_mask %n : vector<4xi1>
  %v = vector.mask %on, %idle { vector.transfer_read %x[%c0], %pad : memref<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return %v : vector<4xf32>
}
