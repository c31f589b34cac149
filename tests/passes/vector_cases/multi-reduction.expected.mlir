module {
  func.func @columns(%v: vector<2x2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
    %0 = vector.extract %v[0] : vector<2xf32> from vector<2x2xf32>
    %1 = arith.addf %acc, %0 : vector<2xf32>
    %2 = vector.extract %v[1] : vector<2xf32> from vector<2x2xf32>
    %sums = arith.addf %1, %2 : vector<2xf32>
    return %sums : vector<2xf32>
  }
  func.func @rows(%v: vector<2x2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
    %0 = ub.poison : vector<2xf32>
    %1 = vector.extract %acc[0] : f32 from vector<2xf32>
    %2 = vector.extract %v[0] : vector<2xf32> from vector<2x2xf32>
    %3 = vector.reduction <add>, %2, %1 : vector<2xf32> into f32
    %4 = vector.insert %3, %0[0] : f32 into vector<2xf32>
    %5 = vector.extract %acc[1] : f32 from vector<2xf32>
    %6 = vector.extract %v[1] : vector<2xf32> from vector<2x2xf32>
    %7 = vector.reduction <add>, %6, %5 : vector<2xf32> into f32
    %sums = vector.insert %7, %4[1] : f32 into vector<2xf32>
    return %sums : vector<2xf32>
  }
  func.func @everything(%v: vector<[2]x2xf32>, %acc: f32) -> f32 {
    %vscale = vector.vscale
    %c2 = arith.constant 2 : index
    %vscale_x2 = arith.muli %c2, %vscale : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %sum = scf.for %at = %c0 to %vscale_x2 step %c1 iter_args(%arg0 = %acc) -> (f32) {
      %0 = vector.extract %v[%at] : vector<2xf32> from vector<[2]x2xf32>
      %1 = vector.reduction <add>, %0, %arg0 : vector<2xf32> into f32
      scf.yield %1 : f32
    }
    return %sum : f32
  }
}
