// pipeline: lower-all-reduce
// prints: 3 3 3
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%nx = %c3, %ny = %c1, %nz = %c1) {
    %x = arith.index_cast %tx : index to i32
    %sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
    vector.print %sum : i32
    gpu.terminator
  }
  return
}
