// pipeline: mem2reg
// holds: gcd(12, 18) == 6 and gcd(7, 7) == 7
func.func @gcd(%x: i32, %y: i32) -> i32 {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  %unread = memref.alloca() : memref<1xi32>
  memref.store %x, %a[] : memref<i32>
  memref.store %y, %b[] : memref<i32>
  cf.br ^test
^test:
  %p = memref.load %a[] : memref<i32>
  %q = memref.load %b[] : memref<i32>
  %same = arith.cmpi eq, %p, %q : i32
  cf.cond_br %same, ^done, ^choose
^choose:
  %greater = arith.cmpi sgt, %p, %q : i32
  cf.cond_br %greater, ^left, ^right
^left:
  %less_a = arith.subi %p, %q : i32
  memref.store %less_a, %a[] : memref<i32>
  affine.store %less_a, %unread[0] : memref<1xi32>
  cf.br ^join
^right:
  %less_b = arith.subi %q, %p : i32
  memref.store %less_b, %b[] : memref<i32>
  cf.br ^join
^join:
  cf.br ^test
^done:
  %result = memref.load %a[] : memref<i32>
  return %result : i32
}
