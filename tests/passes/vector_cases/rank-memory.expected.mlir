module {
  func.func private @square(%v: memref<2x?xf32>, %result: memref<2x?xf32>) {
    %vscale = vector.vscale
    %c4 = arith.constant 4 : index
    %vscale_x4 = arith.muli %c4, %vscale : index
    %squares = memref.alloca(%vscale_x4) : memref<2x?xf32>
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    scf.for %at = %c0 to %c2 step %c1 {
      %0 = vector.load %v[%at, %c0] : memref<2x?xf32>, vector<[4]xf32>
      %1 = vector.load %v[%at, %c0] : memref<2x?xf32>, vector<[4]xf32>
      %2 = arith.mulf %0, %1 : vector<[4]xf32>
      vector.store %2, %squares[%at, %c0] : memref<2x?xf32>, vector<[4]xf32>
    }
    memref.copy %squares, %result : memref<2x?xf32> to memref<2x?xf32>
    return
  }
  func.func @power(%x: f32, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %vscale = vector.vscale
    %c4 = arith.constant 4 : index
    %vscale_x4 = arith.muli %c4, %vscale : index
    %xs = memref.alloca(%vscale_x4) : memref<2x?xf32>
    %c2 = arith.constant 2 : index
    %acc = memref.alloca(%vscale_x4) : memref<2x?xf32>
    %next = memref.alloca(%vscale_x4) : memref<2x?xf32>
    %last = memref.alloca(%vscale_x4) : memref<2x?xf32>
    scf.for %at = %c0 to %c2 step %c1 {
      %0 = vector.broadcast %x : f32 to vector<[4]xf32>
      vector.store %0, %xs[%at, %c0] : memref<2x?xf32>, vector<[4]xf32>
    }
    %last_in = scf.for %i = %c0 to %n step %c1 iter_args(%acc_in = %xs) -> (memref<2x?xf32>) {
      memref.copy %acc_in, %acc : memref<2x?xf32> to memref<2x?xf32>
      func.call @square(%acc, %next) : (memref<2x?xf32>, memref<2x?xf32>) -> ()
      scf.yield %next : memref<2x?xf32>
    }
    memref.copy %last_in, %last : memref<2x?xf32> to memref<2x?xf32>
    %sum = scf.for %at = %c0 to %c2 step %c1 iter_args(%arg0 = %zero) -> (f32) {
      %1 = vector.load %last[%at, %c0] : memref<2x?xf32>, vector<[4]xf32>
      %2 = vector.reduction <add>, %1, %arg0 : vector<[4]xf32> into f32
      scf.yield %2 : f32
    }
    return %sum : f32
  }
}
