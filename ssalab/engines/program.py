"""What every engine hands to the user: a module's functions, as Python callables."""

from __future__ import annotations

from typing import Generic, TypeVar

from ssalab.dialects.builtin import FRAGMENT_ADVICE
from ssalab.ir.diagnostics import ArgumentError, commas, did_you_mean

F = TypeVar("F")


class NoSuchFunction(ArgumentError, AttributeError):
    """An AttributeError too, so that `hasattr` and tab completion keep working."""


class Program(Generic[F]):
    """`program.total` is @total. `program["a.b"]` reaches a name that Python cannot spell."""

    def __init__(self, functions: dict[str, F]) -> None:
        vars(self).update(functions)  # It has no attribute of its own for a function to clash with.

    def __getattr__(self, name: str) -> F:
        known = [f"@{function}" for function in vars(self)]
        raise NoSuchFunction(
            f"this module defines no @{name}",
            note=f"it has {commas(known[:10]) or 'no functions'}",
            help=did_you_mean(f"@{name}", known) if known else FRAGMENT_ADVICE,
        )

    def __getitem__(self, name: str) -> F:
        function: F = vars(self)[name] if name in vars(self) else Program.__getattr__(self, name)
        return function

    def __repr__(self) -> str:
        return f"<program with {commas(f'@{name}' for name in vars(self)) or 'no functions'}>"
