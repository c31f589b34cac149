// passes: convert-linalg-to-loops
func.func @window(%x: memref<4xindex>, %k: memref<2xindex>, %y: memref<?xindex>) {
  linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%x, %k : memref<4xindex>, memref<2xindex>) outs(%y : memref<?xindex>) {
  ^bb0(%a: index, %unused: index, %acc: index):
    %j = linalg.index 1 : index
    %weighted = arith.muli %a, %j : index
    %next = arith.addi %acc, %weighted : index
    linalg.yield %next : index
  }
  return
}
