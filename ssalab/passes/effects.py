"""Questions about what an operation does, with everything inside its regions."""

from __future__ import annotations

from ssalab.ir.core import Effect, Operation, Value


def all_effects(op: Operation) -> list[tuple[Effect, Value | None]]:
    return (
        [effect for inner in op.walk() for effect in inner.effects()]
        if op.regions
        else op.effects()
    )


def is_pure(op: Operation) -> bool:
    """Whether its results depend on its operands alone, and it changes nothing."""
    return not all_effects(op)


def is_speculatable(op: Operation) -> bool:
    """Whether it is safe to run where the program would not have run it."""
    return is_pure(op) and not any(inner.may_fault() for inner in op.walk())


def is_dead(op: Operation) -> bool:
    """Whether erasing it changes nothing that a correct program could notice."""
    if op.is_terminator or op.is_isolated or any(result.uses for result in op.results):
        return False
    return all(effect in (Effect.READ, Effect.ALLOCATE) for effect, _ in all_effects(op))
