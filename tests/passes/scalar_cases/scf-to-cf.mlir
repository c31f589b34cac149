// pipeline: convert-scf-to-cf
// holds: total(ints(3, -1, 4)) == 7 and total(ints()) == 0
// holds: halve(40) == 5
func.func @total(%xs: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %xs, %c0 : memref<?xi32>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (i32) {
    %x = memref.load %xs[%i] : memref<?xi32>
    %positive = arith.cmpi sgt, %x, %zero : i32
    %next = scf.if %positive -> (i32) {
      %more = arith.addi %acc, %x : i32
      scf.yield %more : i32
    } else {
      scf.yield %acc : i32
    }
    scf.yield %next : i32
  }
  return %sum : i32
}
func.func @halve(%start: i32) -> i32 {
  %one = arith.constant 1 : i32
  %odd = scf.while (%x = %start) : (i32) -> i32 {
    %low = arith.andi %x, %one : i32
    %even = arith.cmpi ne, %low, %one : i32
    scf.condition(%even) %x : i32
  } do {
  ^bb0(%y: i32):
    %half = scf.execute_region -> i32 {
      cf.br ^shift
    ^shift:
      %shifted = arith.shrui %y, %one : i32
      scf.yield %shifted : i32
    }
    scf.yield %half : i32
  }
  return %odd : i32
}
