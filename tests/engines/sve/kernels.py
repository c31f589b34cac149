"""Axpy and sum, as scalar loops and made scalable."""

from functools import cache

import ssalab

SCALAR = """
func.func @axpy(%a: f32, %x: memref<?xf32> {llvm.noalias}, %y: memref<?xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %u = affine.load %x[%i] : memref<?xf32>
    %v = affine.load %y[%i] : memref<?xf32>
    %product = arith.mulf %a, %u : f32
    %new = arith.addf %product, %v : f32
    affine.store %new, %y[%i] : memref<?xf32>
  }
  return
}
func.func @sum(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %total = affine.for %i = 0 to %n iter_args(%acc = %zero) -> (f32) {
    %v = affine.load %x[%i] : memref<?xf32>
    %next = arith.addf %acc, %v : f32
    affine.yield %next : f32
  }
  return %total : f32
}"""
VSCALES = (1, 2, 4, 8, 16)


@cache
def scalable(options="reassociate"):
    return ssalab.transform(ssalab.parse(SCALAR), f"vectorize-loops{{scalable {options}}}")
