module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %end = arith.constant 10 : index
    %init = arith.constant 100 : index
    cf.br ^loop_i(%c1, %init : index, index)
  ^loop_i(%i: index, %acc: index):
    %in_range = arith.cmpi slt, %i, %end : index
    cf.cond_br %in_range, ^body_i, ^exit_i
  ^body_i:
    %c = arith.addi %acc, %i : index
    %i_next = arith.addi %i, %c2 : index
    cf.br ^loop_i(%i_next, %c : index, index)
  ^exit_i:
    vector.print %acc : index
    return
  }
}
