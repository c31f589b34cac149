// pipeline: scf-parallel-loop-tiling{parallel-loop-tile-sizes=2}
// prints: 130
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %end = arith.constant 10 : index
  %init = arith.constant 100 : index
  %r = scf.parallel (%i) = (%c1) to (%end) step (%c2) init (%init) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %c = arith.addi %a, %b : index
      %one_more = arith.addi %c, %c1 : index
      scf.reduce.return %one_more : index
    }
  }
  vector.print %r : index
  return
}
