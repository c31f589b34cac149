"""What LLVM is given, and what it makes of it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ssalab.dialects.builtin import Module
from ssalab.views.view import View, code, notice, stack, varies

# Lines for the assembler, which hold neither an instruction nor a constant.
_DIRECTIVE = re.compile(r"\s+\.(?!quad|long|short|[hx]?word|byte|zero)|\.\w+$|\.?Lfunc_|\s*$")
# What LLVM adds for its own use: a header about the machine, and lists of attributes.
_BOOKKEEPING = re.compile(r"(?m)^(;|source_filename|target |attributes #|!\d).*\n?")


def llvm_ir(module: Module, *, opt_level: int = 0, mark: str | Sequence[str] = ()) -> View:
    """LLVM IR without checks: as it is translated, or above level 0 as LLVM leaves it."""
    from ssalab.engines import jit  # Only these two views pay for loading LLVM.

    text = _BOOKKEEPING.sub("", jit.llvm_ir(module, opt_level=opt_level))
    shown = code(text.strip(), "llvm", mark)
    return varies(shown, f"LLVM IR at O{opt_level}") if opt_level else shown


def assembly(
    module: Module, *, opt_level: int = 2, loop: bool = False, mark: str | Sequence[str] = ()
) -> View:
    """This processor's instructions, without checks. `loop` keeps only the first inner loop."""
    from ssalab.engines import jit

    text = jit.assembly(module, opt_level=opt_level)
    lines = [line for line in text.split("\n") if not _DIRECTIVE.match(line)]
    kept = first_loop(lines) if loop else lines
    shown = code("\n".join(kept or lines), "asm", mark)
    if not kept:
        shown = stack(shown, notice("There is no loop in this code."))
    return varies(shown, f"assembly at O{opt_level}")


def first_loop(lines: Sequence[str]) -> Sequence[str]:
    """From a label down to the first jump back to it, with no return in between."""
    labels: dict[str, int] = {}
    for position, line in enumerate(lines):
        words = line.split() or [""]
        if words[0].endswith(":"):
            labels[words[0].removesuffix(":")] = position
        elif words[0].startswith("ret"):
            labels.clear()
        elif words[-1] in labels and "LBB" in words[-1]:
            return lines[labels[words[-1]] : position + 1]
    return []
