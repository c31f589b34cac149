"""A compute-bound reduction on one thread and on two. It needs two idle cores."""

import math
from functools import partial

from harness import Ratio, durations, interleaved, report

import ssalab

WAVES = """
func.func @waves(%n: index) -> (f64, f64) {
  %r:2 = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf", "maximumf") -> (f64, f64) {
    %k = arith.index_cast %i : index to i64
    %x = arith.sitofp %k : i64 to f64
    %y = math.sin %x : f64
    affine.yield %y, %y : f64, f64
  }
  return %r#0, %r#1 : f64, f64
}
"""
ITERATIONS = 4_000_000


def measure():
    module, n = ssalab.parse(WAVES), ITERATIONS
    exact = math.sin(n / 2) * math.sin((n - 1) / 2) / math.sin(1 / 2)
    for checked in (False, True):
        one, two = (ssalab.jit(module, checked=checked, threads=t).waves for t in (1, 2))
        assert all(math.isclose(function(n)[0], exact, abs_tol=1e-6) for function in (one, two))
        contenders = {"1 thread": partial(one, n), "2 threads": partial(two, n)}
        best = interleaved(contenders, rounds=60)  # Two cores are less often undisturbed than one.
        work = (
            f"sum and maximum of {n:,} sines{', checked' * checked}: 1 thread's time / 2 threads'"
        )
        yield Ratio(work, best["1 thread"] / best["2 threads"], 1.7, detail=durations(best))


if __name__ == "__main__":
    report(measure())
