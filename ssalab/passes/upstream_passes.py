"""Tells a misspelt pass from one that mlir-opt has and ssalab does another way, or not at all."""

from collections.abc import Collection

from ssalab.ir.diagnostics import Location, PassError, did_you_mean


def unknown_pass(name: str, where: Location, known: Collection[str]) -> PassError:
    return PassError(f"there is no pass {name}", where, help=did_you_mean(name, known))
