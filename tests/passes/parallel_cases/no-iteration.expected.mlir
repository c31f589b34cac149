module {
  func.func @main() {
    %init = arith.constant 100 : index
    vector.print %init : index
    return
  }
}
