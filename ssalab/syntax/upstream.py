"""Tells a misspelt operation from one that is real MLIR, but outside ssalab."""

from ssalab.ir.core import OPERATIONS
from ssalab.ir.diagnostics import Error, Location, ParseError, did_you_mean


def unknown_operation(name: str, where: Location) -> Error:
    return ParseError(f"there is no operation {name}", where, help=did_you_mean(name, OPERATIONS))
