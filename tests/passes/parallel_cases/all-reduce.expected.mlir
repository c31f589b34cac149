module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%nx = %c3, %ny = %c1, %nz = %c1) workgroup(%warp_totals: memref<32xi32, #gpu.address_space<workgroup>>, %block_total: memref<1xi32, #gpu.address_space<workgroup>>) {
      %x = arith.index_cast %tx : index to i32
      %c3_1 = arith.constant 3 : index
      %0 = arith.cmpi ult, %tx, %c3_1 : index
      scf.if %0 {
        %c32 = arith.constant 32 : index
        %warp = arith.divui %tx, %c32 : index
        %c32_1 = arith.constant 32 : index
        %lane = arith.remui %tx, %c32_1 : index
        %1 = arith.subi %tx, %lane : index
        %2 = arith.subi %c3_1, %1 : index
        %c32_2 = arith.constant 32 : index
        %lanes = arith.minui %c32_2, %2 : index
        %width = arith.index_cast %lanes : index to i32
        %c1_i32 = arith.constant 1 : i32
        %c0_i32 = arith.constant 0 : i32
        %c5_i32 = arith.constant 5 : i32
        %3 = scf.for %round = %c0_i32 to %c5_i32 step %c1_i32 iter_args(%mine = %x) -> (i32) : i32 {
          %offset = arith.shli %c1_i32, %round : i32
          %other, %exists = gpu.shuffle down %mine, %offset, %width : i32
          %4 = scf.if %exists -> (i32) {
            %5 = arith.addi %mine, %other : i32
            scf.yield %5 : i32
          } else {
            scf.yield %mine : i32
          }
          scf.yield %4 : i32
        }
        %c0 = arith.constant 0 : index
        %6 = arith.cmpi eq, %lane, %c0 : index
        scf.if %6 {
          memref.store %3, %warp_totals[%warp] : memref<32xi32, #gpu.address_space<workgroup>>
        }
      }
      gpu.barrier
      %c1_1 = arith.constant 1 : index
      %7 = arith.cmpi ult, %tx, %c1_1 : index
      scf.if %7 {
        %8 = memref.load %warp_totals[%tx] : memref<32xi32, #gpu.address_space<workgroup>>
        %width = arith.index_cast %c1_1 : index to i32
        %c1_i32 = arith.constant 1 : i32
        %c0_i32 = arith.constant 0 : i32
        %c5_i32 = arith.constant 5 : i32
        %9 = scf.for %round = %c0_i32 to %c5_i32 step %c1_i32 iter_args(%mine = %8) -> (i32) : i32 {
          %offset = arith.shli %c1_i32, %round : i32
          %other, %exists = gpu.shuffle down %mine, %offset, %width : i32
          %10 = scf.if %exists -> (i32) {
            %11 = arith.addi %mine, %other : i32
            scf.yield %11 : i32
          } else {
            scf.yield %mine : i32
          }
          scf.yield %10 : i32
        }
        %c0 = arith.constant 0 : index
        %12 = arith.cmpi eq, %tx, %c0 : index
        scf.if %12 {
          %c0_1 = arith.constant 0 : index
          memref.store %9, %block_total[%c0_1] : memref<1xi32, #gpu.address_space<workgroup>>
        }
      }
      gpu.barrier
      %c0 = arith.constant 0 : index
      %sum = memref.load %block_total[%c0] : memref<1xi32, #gpu.address_space<workgroup>>
      vector.print %sum : i32
      gpu.terminator
    }
    return
  }
}
