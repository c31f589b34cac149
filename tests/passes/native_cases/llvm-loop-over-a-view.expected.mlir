module {
  llvm.mlir.global internal @ssalab.stopped(#llvm.zero) : i64
  llvm.func @printF32(f32)
  llvm.func @printNewline()
  llvm.mlir.global internal constant @table(dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.5]> : tensor<6xf32>) {alignment = 16 : i64} : !llvm.array<6 x f32>
  llvm.func @total(%x.allocated: !llvm.ptr, %x.data: !llvm.ptr, %x.offset: i64, %x.size0: i64, %x.stride0: i64) -> f32 attributes {ssalab.python = {arguments = ["x"], name = "total", noalias = [false], read_only = [false], type = (memref<?xf32, strided<[3], offset: ?>>) -> f32, written = [false]}} {
    %c3 = llvm.mlir.constant(3 : i64) : i64
    %c0 = llvm.mlir.constant(0 : i64) : i64
    %c1 = llvm.mlir.constant(1 : i64) : i64
    %zero = llvm.mlir.constant(0.0 : f32) : f32
    llvm.br ^loop_i(%c0, %zero : i64, f32)
  ^loop_i(%i: i64, %acc: f32):
    %in_range = llvm.icmp "slt" %i, %x.size0 : i64
    llvm.cond_br %in_range, ^body_i, ^exit_i
  ^body_i:
    %0 = llvm.mul %i, %c3 : i64
    %1 = llvm.add %x.offset, %0 : i64
    %2 = llvm.getelementptr %x.data[%1] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %v = llvm.load %2 : !llvm.ptr -> f32
    %next = llvm.fadd %acc, %v : f32
    %i_next = llvm.add %i, %c1 : i64
    llvm.br ^loop_i(%i_next, %next : i64, f32)
  ^exit_i:
    llvm.return %acc : f32
  }
  llvm.func @main() attributes {ssalab.python = {arguments = [], name = "main", noalias = [], read_only = [], type = () -> (), written = []}} {
    %c2 = llvm.mlir.constant(2 : i64) : i64
    %0 = llvm.mlir.addressof @table : !llvm.ptr
    %c0 = llvm.mlir.constant(0 : i64) : i64
    %c3 = llvm.mlir.constant(3 : i64) : i64
    %c1 = llvm.mlir.constant(1 : i64) : i64
    %1 = llvm.mlir.addressof @ssalab.stopped : !llvm.ptr
    %sum = llvm.call @total(%0, %0, %c2, %c2, %c3) : (!llvm.ptr, !llvm.ptr, i64, i64, i64) -> f32
    %2 = llvm.load %1 : !llvm.ptr -> i64
    %3 = llvm.icmp "eq" %2, %c0 : i64
    llvm.cond_br %3 weights([2000, 1]), ^ok, ^stop
  ^ok:
    llvm.call @printF32(%sum) : (f32) -> ()
    llvm.call @printNewline() : () -> ()
    llvm.return
  ^stop:
    llvm.store %c1, %1 : i64, !llvm.ptr
    llvm.return
  }
}
