module {
  func.func private @square(%v: vector<[8]xf32>) -> vector<[8]xf32> {
    %squares = arith.mulf %v, %v : vector<[8]xf32>
    return %squares : vector<[8]xf32>
  }
  func.func @power(%x: f32, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %xs = vector.broadcast %x : f32 to vector<[8]xf32>
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %xs) -> (vector<[8]xf32>) {
      %next = func.call @square(%acc) : (vector<[8]xf32>) -> vector<[8]xf32>
      scf.yield %next : vector<[8]xf32>
    }
    %0 = vector.scalable.extract %last[0] : vector<[4]xf32> from vector<[8]xf32>
    %1 = vector.reduction <add>, %0, %zero : vector<[4]xf32> into f32
    %2 = vector.scalable.extract %last[4] : vector<[4]xf32> from vector<[8]xf32>
    %sum = vector.reduction <add>, %2, %1 : vector<[4]xf32> into f32
    return %sum : f32
  }
}
