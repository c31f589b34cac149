"""How many lanes a vector gets, and how many vectors a trip works on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from ssalab.ir.types import Type, VectorType
from ssalab.passes.vectorize_loops.plan import Plan

SVE_GRANULE_BITS = 128  # A scalable register is vscale times as long as this.
# An addition takes two to four cycles, but one or two can start in each. A single accumulator would
# have each wait for the one before.
ACCUMULATORS = 4


@dataclass(frozen=True)
class Lanes:
    width: int
    scalable: bool
    interleave: int

    def of(self, type: Type) -> VectorType:
        return VectorType((self.width,), type.element, (self.scalable,))


def choose(plan: Plan, width: int | None, scalable: bool, interleave: int | None) -> Lanes:
    """Fill in what the user left out, so that the loop's widest numbers fill one register."""
    if width is None:
        width = (SVE_GRANULE_BITS if scalable else register_bits()) // plan.element_bits
    if interleave is None:
        interleave = 1 if scalable else _interleave(plan)  # Scalable code is for no one processor.
    return Lanes(width, scalable, interleave)


def _interleave(plan: Plan) -> int:
    # On x86, a float maximum or minimum is a chain of five instructions, for NaN and for -0.0.
    # That needs twice the accumulators, which only AVX-512, with 32 registers, has room for.
    combiners = [accumulator.combiner for accumulator in plan.accumulators]
    is_slow = any(combiner.is_float and not combiner.rounds for combiner in combiners)
    has_room = register_bits() == 512 and len(combiners) <= 3
    return 2 * ACCUMULATORS if is_slow and has_room else ACCUMULATORS


@cache
def register_bits() -> int:
    """The length of this CPU's vector registers."""
    import llvmlite.binding as llvm  # slow to import, and needed only if an option is left out

    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on every system.
        return 128
    return 512 if features.get("avx512f") else 256 if features.get("avx2") else 128
