module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %end = arith.constant 10 : index
    %init = arith.constant 100 : index
    %c0 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c2_1 = arith.constant 2 : index
    %r = scf.parallel (%tile_i) = (%c0) to (%c5) step (%c2_1) init (%init) -> index {
      %c5_1 = arith.constant 5 : index
      %left = arith.subi %c5_1, %tile_i : index
      %c2_2 = arith.constant 2 : index
      %size = arith.minsi %c2_2, %left : index
      %identity = arith.constant 0 : index
      %c0_1 = arith.constant 0 : index
      %c1_1 = arith.constant 1 : index
      %part = scf.parallel (%k) = (%c0_1) to (%size) step (%c1_1) init (%identity) -> index {
        %0 = arith.addi %tile_i, %k : index
        %1 = arith.muli %0, %c2 : index
        %i = arith.addi %c1, %1 : index
        scf.reduce(%i : index) {
        ^bb0(%a: index, %b: index):
          %c = arith.addi %a, %b : index
          scf.reduce.return %c : index
        }
      }
      scf.reduce(%part : index) {
      ^bb0(%a: index, %b: index):
        %c = arith.addi %a, %b : index
        scf.reduce.return %c : index
      }
    }
    vector.print %r : index
    return
  }
}
