// pipeline: canonicalize
// prints: 100
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %end = arith.constant 1 : index
  %init = arith.constant 100 : index
  %r = scf.parallel (%i) = (%c1) to (%end) step (%c2) init (%init) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %c = arith.addi %a, %b : index
      scf.reduce.return %c : index
    }
  }
  vector.print %r : index
  return
}
