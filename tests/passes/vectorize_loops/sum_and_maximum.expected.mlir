module {
  func.func @f(%x: memref<11xf32>, %start: f32) -> (f32, f32) {
    %c0 = arith.constant 0 : index
    %c11 = arith.constant 11 : index
    %identity = arith.constant dense<-0.0> : vector<4xf32>
    %identity_1 = arith.constant dense<0xFF800000> : vector<4xf32>
    %c8 = arith.constant 8 : index
    %c4 = arith.constant 4 : index
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %0:4 = scf.for %i = %c0 to %c8 step %c8 iter_args(%sum = %identity, %sum_1 = %identity, %max = %identity_1, %max_1 = %identity_1) -> (vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>) {
      %1 = arith.addi %i, %c4 : index
      %v = vector.load %x[%i] : memref<11xf32>, vector<4xf32>
      %v_1 = vector.load %x[%1] : memref<11xf32>, vector<4xf32>
      %more = arith.addf %sum, %v : vector<4xf32>
      %higher = arith.maximumf %max, %v : vector<4xf32>
      %more_1 = arith.addf %sum_1, %v_1 : vector<4xf32>
      %higher_1 = arith.maximumf %max_1, %v_1 : vector<4xf32>
      scf.yield %more, %more_1, %higher, %higher_1 : vector<4xf32>, vector<4xf32>, vector<4xf32>, vector<4xf32>
    }
    %2 = arith.addf %0#0, %0#1 : vector<4xf32>
    %3 = arith.maximumf %0#2, %0#3 : vector<4xf32>
    %4:2 = scf.for %i = %c8 to %c11 step %c4 iter_args(%sum = %2, %max = %3) -> (vector<4xf32>, vector<4xf32>) {
      %left = arith.subi %c11, %i : index
      %mask = vector.create_mask %left : vector<4xi1>
      %v = vector.maskedload %x[%i], %mask, %zeros : memref<11xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
      %terms = arith.select %mask, %v, %identity : vector<4xi1>, vector<4xf32>
      %more = arith.addf %sum, %terms : vector<4xf32>
      %terms_1 = arith.select %mask, %v, %identity_1 : vector<4xi1>, vector<4xf32>
      %higher = arith.maximumf %max, %terms_1 : vector<4xf32>
      scf.yield %more, %higher : vector<4xf32>, vector<4xf32>
    }
    %r_0 = vector.reduction <add>, %4#0, %start fastmath<reassoc> : vector<4xf32> into f32
    %r_1 = vector.reduction <maximumf>, %4#1, %start : vector<4xf32> into f32
    return %r_0, %r_1 : f32, f32
  }
}
