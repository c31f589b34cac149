// pipeline: lower-vector-multi-reduction
// holds: columns(floats(1, 2, 3, 4).reshape(2, 2), floats(10, 20)).tolist() == [14, 26]
// holds: rows(floats(1, 2, 3, 4).reshape(2, 2), floats(10, 20)).tolist() == [13, 27]
// holds: everything(floats(*range(8)).reshape(4, 2), 0.5) == 28.5
func.func @columns(%v: vector<2x2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
  %sums = vector.multi_reduction <add>, %v, %acc [0] : vector<2x2xf32> to vector<2xf32>
  return %sums : vector<2xf32>
}
func.func @rows(%v: vector<2x2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
  %sums = vector.multi_reduction <add>, %v, %acc [1] : vector<2x2xf32> to vector<2xf32>
  return %sums : vector<2xf32>
}
func.func @everything(%v: vector<[2]x2xf32>, %acc: f32) -> f32 {
  %sum = vector.multi_reduction <add>, %v, %acc [0, 1] : vector<[2]x2xf32> to f32
  return %sum : f32
}
