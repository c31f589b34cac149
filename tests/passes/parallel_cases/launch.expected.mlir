module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %end = arith.constant 10 : index
    %init = arith.constant 100 : index
    %c1_1 = arith.constant 1 : index
    %partials = memref.alloc(%c1_1) : memref<?xindex>
    %c0 = arith.constant 0 : index
    %0 = arith.cmpi sgt, %c1_1, %c0 : index
    scf.if %0 {
      %c1_2 = arith.constant 1 : index
      %c256 = arith.constant 256 : index
      gpu.launch blocks(%block, %by, %bz) in (%gx = %c1_1, %gy = %c1_2, %gz = %c1_2) threads(%thread, %ty, %tz) in (%nx = %c256, %ny = %c1_2, %nz = %c1_2) {
        %first = arith.muli %block, %c256 : index
        %c5 = arith.constant 5 : index
        %1 = arith.subi %c5, %first : index
        %size = arith.minsi %c256, %1 : index
        %2 = arith.cmpi slt, %thread, %size : index
        %mine = scf.if %2 -> (index) {
          %3 = arith.addi %first, %thread : index
          %4 = arith.muli %3, %c2 : index
          %i = arith.addi %c1, %4 : index
          scf.yield %i : index
        } else {
          %c0_1 = arith.constant 0 : index
          scf.yield %c0_1 : index
        }
        %5 = arith.index_cast %mine : index to i64
        %6 = gpu.all_reduce add %5 uniform {} : (i64) -> i64
        %total = arith.index_cast %6 : i64 to index
        %c0_2 = arith.constant 0 : index
        %7 = arith.cmpi eq, %thread, %c0_2 : index
        scf.if %7 {
          memref.store %total, %partials[%block] : memref<?xindex>
        }
        gpu.terminator
      }
    }
    %c0_3 = arith.constant 0 : index
    %c1_3 = arith.constant 1 : index
    %r = scf.for %k = %c0_3 to %c1_1 step %c1_3 iter_args(%acc = %init) -> (index) {
      %part = memref.load %partials[%k] : memref<?xindex>
      %c = arith.addi %acc, %part : index
      scf.yield %c : index
    }
    memref.dealloc %partials : memref<?xindex>
    vector.print %r : index
    return
  }
}
