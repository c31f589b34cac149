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
      %0 = arith.muli %tile_i, %c2 : index
      %i = arith.addi %c1, %0 : index
      %c1_1 = arith.constant 1 : index
      %c1_2 = arith.constant 1 : index
      %part = scf.parallel (%k) = (%c1_1) to (%size) step (%c1_2) init (%i) -> index {
        %1 = arith.addi %tile_i, %k : index
        %2 = arith.muli %1, %c2 : index
        %i_1 = arith.addi %c1, %2 : index
        scf.reduce(%i_1 : index) {
        ^bb0(%a: index, %b: index):
          %c1_3 = arith.constant 1 : index
          %c = arith.addi %a, %b : index
          %one_more = arith.addi %c, %c1_3 : index
          scf.reduce.return %one_more : index
        }
      }
      scf.reduce(%part : index) {
      ^bb0(%a: index, %b: index):
        %c1_4 = arith.constant 1 : index
        %c = arith.addi %a, %b : index
        %one_more = arith.addi %c, %c1_4 : index
        scf.reduce.return %one_more : index
      }
    }
    vector.print %r : index
    return
  }
}
