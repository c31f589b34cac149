module {
  llvm.mlir.global internal @ssalab.stopped(#llvm.zero) : i64
  llvm.func @malloc(i64) -> !llvm.ptr
  llvm.func @free(!llvm.ptr)
  llvm.func @printI64(i64)
  llvm.func @printNewline()
  llvm.func @printF32(f32)
  llvm.func @split(%a: i32, %b: i32) -> !llvm.struct<(i32, i1)> attributes {ssalab.python = {arguments = ["a", "b"], name = "split", noalias = [false, false], read_only = [false, false], type = (i32, i32) -> (i32, i1), written = [false, false]}} {
    %c0_i32 = llvm.mlir.constant(0 : i32) : i32
    %0 = llvm.mlir.poison : !llvm.struct<(i32, i1)>
    %1 = llvm.sdiv %a, %b : i32
    %2 = llvm.xor %a, %b : i32
    %3 = llvm.icmp "slt" %2, %c0_i32 : i32
    %4 = llvm.mul %1, %b : i32
    %5 = llvm.icmp "ne" %4, %a : i32
    %6 = llvm.and %5, %3 : i1
    %7 = llvm.zext %6 : i1 to i32
    %floor = llvm.sub %1, %7 : i32
    %less = llvm.icmp "slt" %a, %b : i32
    %8 = llvm.insertvalue %floor, %0[0] : !llvm.struct<(i32, i1)>
    %9 = llvm.insertvalue %less, %8[1] : !llvm.struct<(i32, i1)>
    llvm.return %9 : !llvm.struct<(i32, i1)>
  }
  llvm.func @main() attributes {ssalab.python = {arguments = [], name = "main", noalias = [], read_only = [], type = () -> (), written = []}} {
    %a = llvm.mlir.constant(-7 : i32) : i32
    %b = llvm.mlir.constant(2 : i32) : i32
    %0 = llvm.mlir.addressof @ssalab.stopped : !llvm.ptr
    %c0 = llvm.mlir.constant(0 : i64) : i64
    %c1 = llvm.mlir.constant(1 : i64) : i64
    %1 = llvm.mlir.zero : !llvm.ptr
    %c0_i8 = llvm.mlir.constant(0 : i8) : i8
    %half = llvm.mlir.constant(16320 : i16) : i16
    %c16_i32 = llvm.mlir.constant(16 : i32) : i32
    %2 = llvm.call @split(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    %3 = llvm.load %0 : !llvm.ptr -> i64
    %4 = llvm.icmp "eq" %3, %c0 : i64
    llvm.cond_br %4 weights([2000, 1]), ^ok, ^stop
  ^ok:
    %floor = llvm.extractvalue %2[0] : !llvm.struct<(i32, i1)>
    %less = llvm.extractvalue %2[1] : !llvm.struct<(i32, i1)>
    %flag = llvm.call @malloc(%c1) : (i64) -> !llvm.ptr
    %5 = llvm.icmp "ne" %flag, %1 : !llvm.ptr
    llvm.cond_br %5 weights([2000, 1]), ^ok_1, ^stop
  ^ok_1:
    %6 = llvm.getelementptr %flag[%c0] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %7 = llvm.zext %less : i1 to i8
    llvm.store %7, %6 : i8, !llvm.ptr
    %8 = llvm.getelementptr %flag[%c0] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %9 = llvm.load %8 : !llvm.ptr -> i8
    %again = llvm.icmp "ne" %9, %c0_i8 : i8
    llvm.call @free(%flag) : (!llvm.ptr) -> ()
    %10 = llvm.sext %floor : i32 to i64
    llvm.call @printI64(%10) : (i64) -> ()
    llvm.call @printNewline() : () -> ()
    %11 = llvm.zext %again : i1 to i64
    llvm.call @printI64(%11) : (i64) -> ()
    llvm.call @printNewline() : () -> ()
    %12 = llvm.zext %half : i16 to i32
    %13 = llvm.shl %12, %c16_i32 : i32
    %14 = llvm.bitcast %13 : i32 to f32
    llvm.call @printF32(%14) : (f32) -> ()
    llvm.call @printNewline() : () -> ()
    llvm.return
  ^stop:
    llvm.store %c1, %0 : i64, !llvm.ptr
    llvm.return
  }
}
