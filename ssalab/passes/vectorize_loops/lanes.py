"""How many lanes a vector gets, and how many vectors a trip works on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from ssalab.ir.types import Type, VectorType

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


def choose(width: int | None, scalable: bool, interleave: int | None, element_bits: int) -> Lanes:
    """Fill in what the user left out, so that elements of `element_bits` fill one register."""
    if width is None:
        width = (SVE_GRANULE_BITS if scalable else register_bits()) // element_bits
    if interleave is None:
        interleave = 1 if scalable else ACCUMULATORS  # Scalable code is for no one processor.
    return Lanes(width, scalable, interleave)


@cache
def register_bits() -> int:
    """The length of this CPU's vector registers."""
    import llvmlite.binding as llvm  # slow to import, and needed only without a `width`

    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on every system.
        return 128
    return 512 if features.get("avx512f") else 256 if features.get("avx2") else 128
