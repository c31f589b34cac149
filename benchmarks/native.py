"""The JIT: the time from text to a first result, beside Numba and MLIR, and what a call costs."""

import shutil
import subprocess

import numpy as np
from harness import Ratio, durations, interleaved, report

import ssalab

KERNEL = """
// For each row: the mean of its elements that are above a threshold. Returns the largest mean.
func.func @row_means(%x: memref<?x?xf32>, %means: memref<?xf32>, %threshold: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %rows = memref.dim %x, %c0 : memref<?x?xf32>
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  %largest = scf.for %i = %c0 to %rows step %c1 iter_args(%best = %zero) -> (f32) {
    %sum, %count = scf.for %j = %c0 to %columns step %c1
        iter_args(%s = %zero, %n = %zero) -> (f32, f32) {
      %v = memref.load %x[%i, %j] : memref<?x?xf32>
      %above = arith.cmpf ogt, %v, %threshold : f32
      %next:2 = scf.if %above -> (f32, f32) {
        %more = arith.addf %s, %v : f32
        %counted = arith.addf %n, %one : f32
        scf.yield %more, %counted : f32, f32
      } else {
        scf.yield %s, %n : f32, f32
      }
      scf.yield %next#0, %next#1 : f32, f32
    }
    %mean = arith.divf %sum, %count : f32
    memref.store %mean, %means[%i] : memref<?xf32>
    %wins = arith.cmpf ogt, %mean, %best : f32
    %new = arith.select %wins, %mean, %best : f32
    scf.yield %new : f32
  }
  return %largest : f32
}
"""

MAIN = """
memref.global "private" @x : memref<8x50xf32> = dense<{numbers}>
func.func @main() -> f32 {{
  %static = memref.get_global @x : memref<8x50xf32>
  %x = memref.cast %static : memref<8x50xf32> to memref<?x?xf32>
  %rows = arith.constant 8 : index
  %means = memref.alloca(%rows) : memref<?xf32>
  %threshold = arith.constant 0.5 : f32
  %r = call @row_means(%x, %means, %threshold) : (memref<?x?xf32>, memref<?xf32>, f32) -> f32
  return %r : f32
}}
"""
MLIR_COMMANDS = [
    ["mlir-opt-22", "--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"],
    ["mlir-runner-22", "-O2", "--entry-point-result=f32"],
]

SUM = """
func.func @total(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (f32) {
    %v = memref.load %x[%i] : memref<?xf32>
    %next = arith.addf %acc, %v : f32
    scf.yield %next : f32
  }
  return %sum : f32
}
"""


def row_means(x, means, threshold):
    best = np.float32(0)
    for i in range(x.shape[0]):
        total = count = np.float32(0)
        for j in range(x.shape[1]):
            if x[i, j] > threshold:
                total += x[i, j]
                count += np.float32(1)
        means[i] = total / count
        if means[i] > best:
            best = means[i]
    return best


def through_mlir(text):
    for command in MLIR_COMMANDS:
        text = subprocess.check_output(command, input=text, text=True)
    return float(text)


def first_result():
    """Each compiles afresh: ssalab and Numba in a warm process, and MLIR in two new ones."""
    import numba

    x = np.random.default_rng(0).random((8, 50), np.float32)
    arguments = x, np.empty(8, np.float32), np.float32(0.5)
    contenders = {
        "ssalab": lambda: ssalab.jit(ssalab.parse(KERNEL)).row_means(*arguments),
        "Numba": lambda: numba.njit(row_means)(*arguments),
    }
    for contender in contenders.values():
        assert contender() == row_means(*arguments)
    if shutil.which("mlir-runner-22"):
        whole = KERNEL + MAIN.format(numbers=x.tolist())
        contenders["MLIR"] = lambda: through_mlir(whole)
        np.testing.assert_allclose(through_mlir(whole), row_means(*arguments), rtol=1e-6)
    best = interleaved(contenders, rounds=15)
    work = "text to first result, checked, O2"
    yield Ratio(
        f"{work}: Numba's time / ours", best["Numba"] / best["ssalab"], 4, None, durations(best)
    )
    if "MLIR" in best:
        yield Ratio(
            f"{work}: mlir-opt and mlir-runner's time / ours", best["MLIR"] / best["ssalab"]
        )


def call_cost():
    x, module = np.arange(16, dtype=np.float32), ssalab.parse(SUM)
    checked, unchecked = ssalab.jit(module).total, ssalab.jit(module, checked=False).total
    contenders = {
        "checked": lambda: checked(x),
        "unchecked": lambda: unchecked(x),
        "np.sum": lambda: np.sum(x),
    }
    assert all(contender() == 120 for contender in contenders.values())
    best = interleaved(contenders, calls=5000)
    work = "a checked call on 16 elements: our time / np.sum's"
    return Ratio(work, best["checked"] / best["np.sum"], at_most=3, detail=durations(best))


def measure():
    yield from first_result()
    yield call_cost()


if __name__ == "__main__":
    report(measure())
