"""Softmax beside NumPy, what fusion saves, and whether an insert in a loop stays in place."""

import numpy as np
from harness import Ratio, durations, interleaved, report

import ssalab

SOFTMAX = """
!t = tensor<?x?xf32>
func.func @f(%x: !t, %zeros: tensor<?xf32>) -> !t {
  %e = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %sums = linalg.reduce { arith.addf } ins(%e : !t) outs(%zeros : tensor<?xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sums : tensor<?xf32>) outs(%x : !t) dimensions = [1]
  %p = linalg.div ins(%e, %wide : !t, !t) outs(%e : !t) -> !t
  return %p : !t
}"""
INSERTS = """
func.func @f(%t: tensor<?xindex>) -> tensor<?xindex> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xindex>
  %r = affine.for %i = 0 to %n iter_args(%acc = %t) -> (tensor<?xindex>) {
    %next = tensor.insert %i into %acc[%i] : tensor<?xindex>
    affine.yield %next : tensor<?xindex>
  }
  return %r : tensor<?xindex>
}"""


def numpy_softmax(x):
    exps = np.exp(x)
    return exps / exps.sum(axis=1, keepdims=True)


def measure():
    x = np.random.default_rng(0).normal(size=(1000, 1000)).astype(np.float32)
    zeros, module = np.zeros(len(x), np.float32), ssalab.parse(SOFTMAX)
    plain = ssalab.jit(module, checked=False).f
    fused = ssalab.jit(ssalab.transform(module, "linalg-fuse-elementwise-ops"), checked=False).f
    np.testing.assert_allclose(fused(x, zeros), numpy_softmax(x), rtol=1e-4)
    best = interleaved(
        {
            "NumPy": lambda: numpy_softmax(x),
            "unfused": lambda: plain(x, zeros),
            "fused": lambda: fused(x, zeros),
        }
    )
    work, figures = "softmax of 1,000 rows of 1,000", durations(best)
    yield Ratio(f"{work}: unfused time / fused", best["unfused"] / best["fused"], detail=figures)
    yield Ratio(f"{work}: NumPy's time / fused", best["NumPy"] / best["fused"], detail=figures)

    inserts = ssalab.jit(ssalab.parse(INSERTS)).f
    short, long = np.zeros(1_000, np.int64), np.zeros(10_000, np.int64)
    best = interleaved({"1,000": lambda: inserts(short), "10,000": lambda: inserts(long)}, calls=50)
    work = "a loop of tensor.insert: time for 10,000 elements / for 1,000"
    yield Ratio(work, best["10,000"] / best["1,000"], at_most=13, detail=durations(best))


if __name__ == "__main__":
    report(measure())
