// pipeline: lower-vector-rank{strategy=memory}
// holds: power(2, 3) == 2 * 8 * 2**8
func.func private @square(%v: vector<2x[4]xf32>) -> vector<2x[4]xf32> {
  %squares = arith.mulf %v, %v : vector<2x[4]xf32>
  return %squares : vector<2x[4]xf32>
}
func.func @power(%x: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %xs = vector.broadcast %x : f32 to vector<2x[4]xf32>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %xs) -> (vector<2x[4]xf32>) {
    %next = func.call @square(%acc) : (vector<2x[4]xf32>) -> vector<2x[4]xf32>
    scf.yield %next : vector<2x[4]xf32>
  }
  %sum = vector.multi_reduction <add>, %last, %zero [0, 1] : vector<2x[4]xf32> to f32
  return %sum : f32
}
