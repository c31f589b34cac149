module {
  func.func @largest(%v: vector<4xf32>, %n: index) -> f32 {
    %on = vector.create_mask %n : vector<4xi1>
    %identity = arith.constant dense<0xFF800000> : vector<4xf32>
    %active = arith.select %on, %v, %identity : vector<4xi1>, vector<4xf32>
    %top = vector.reduction <maximumf>, %active : vector<4xf32> into f32
    return %top : f32
  }
  func.func @read(%x: memref<?xf32>, %n: index, %idle: vector<4xf32>) -> vector<4xf32> {
    %c0 = arith.constant 0 : index
    %pad = arith.constant 0.0 : f32
    %on = vector.create_mask %n : vector<4xi1>
    %0 = vector.transfer_read %x[%c0], %pad, %on : memref<?xf32>, vector<4xf32>
    %v = arith.select %on, %0, %idle : vector<4xi1>, vector<4xf32>
    return %v : vector<4xf32>
  }
}
