"""The options that engines take as whole numbers, and the one test of them."""

from __future__ import annotations

import math
from numbers import Integral

from ssalab.ir import limits
from ssalab.ir.diagnostics import ArgumentError

# The least and the most that each may be.
BOUNDS: dict[str, tuple[int, float]] = {
    "opt_level": (0, 3),
    "threads": (1, 256),
    "vscale": (1, limits.VSCALE),
    "max_operations": (0, math.inf),
    "max_elements": (0, math.inf),
    "max_instructions": (1, math.inf),
}


def check_options(**options: object) -> None:
    for name, value in options.items():
        least, most = BOUNDS[name]
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            wanted = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
            raise ArgumentError(f"{name} is a whole number {wanted}, not {value!r:.40}")
