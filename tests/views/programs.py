"""Programs for the views to show."""

import ssalab

POSITIVE_SUM = """
func.func @total(%x: memref<?xf32>, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (f32) {
    %item = memref.load %x[%i] : memref<?xf32>
    %positive = arith.cmpf ogt, %item, %zero : f32
    %next = scf.if %positive -> (f32) {
      %more = arith.addf %acc, %item : f32
      scf.yield %more : f32
    } else {
      scf.yield %acc : f32
    }
    scf.yield %next : f32
  }
  return %sum : f32
}"""

HOSTILE_NAME = '<script>alert(1)</script>"\\N&amp;'
HOSTILE = r"""
func.func @"<script>alert(1)</script>\"\\N&amp;"(%ok: i1) {
  cf.assert %ok, "</td></table>> ]; <script>\\l\00"
  return
}"""


def chain_of_blocks(length):
    blocks = "".join(f"^b{n}:\n  cf.br ^b{n + 1}\n" for n in range(length))
    return ssalab.parse(f"func.func @f() {{\n  cf.br ^b0\n{blocks}^b{length}:\n  return\n}}")
