module {
  func.func private @square(%v_0: vector<[4]xf32>, %v_1: vector<[4]xf32>) -> (vector<[4]xf32>, vector<[4]xf32>) {
    %squares_0 = arith.mulf %v_0, %v_0 : vector<[4]xf32>
    %squares_1 = arith.mulf %v_1, %v_1 : vector<[4]xf32>
    return %squares_0, %squares_1 : vector<[4]xf32>, vector<[4]xf32>
  }
  func.func @power(%x: f32, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %xs_0 = vector.broadcast %x : f32 to vector<[4]xf32>
    %xs_1 = vector.broadcast %x : f32 to vector<[4]xf32>
    %last_0, %last_1 = scf.for %i = %c0 to %n step %c1 iter_args(%acc_0 = %xs_0, %acc_1 = %xs_1) -> (vector<[4]xf32>, vector<[4]xf32>) {
      %next_0, %next_1 = func.call @square(%acc_0, %acc_1) : (vector<[4]xf32>, vector<[4]xf32>) -> (vector<[4]xf32>, vector<[4]xf32>)
      scf.yield %next_0, %next_1 : vector<[4]xf32>, vector<[4]xf32>
    }
    %0 = vector.reduction <add>, %last_0, %zero : vector<[4]xf32> into f32
    %sum = vector.reduction <add>, %last_1, %0 : vector<[4]xf32> into f32
    return %sum : f32
  }
}
