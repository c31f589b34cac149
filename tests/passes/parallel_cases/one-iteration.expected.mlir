module {
  func.func @main() {
    %c = arith.constant 101 : index
    vector.print %c : index
    return
  }
}
