// pipeline: convert-vector-to-scf
// holds: corner(floats(1, 2, 3, 4).reshape(2, 2), 1, 9).tolist() == [[4, 9], [9, 9], [9, 9]]
// holds: column(floats(1, 2, 3, 4).reshape(2, 2), 0, 9).tolist() == [1, 3, 9]
func.func @corner(%m: memref<?x?xf32>, %i: index, %pad: f32) -> vector<3x2xf32> {
  %v = vector.transfer_read %m[%i, %i], %pad : memref<?x?xf32>, vector<3x2xf32>
  return %v : vector<3x2xf32>
}
func.func @column(%m: memref<2x2xf32>, %i: index, %pad: f32) -> vector<3xf32> {
  %v = vector.transfer_read %m[%i, %i], %pad {permutation_map = affine_map<(i, j) -> (i)>} : memref<2x2xf32>, vector<3xf32>
  return %v : vector<3xf32>
}
