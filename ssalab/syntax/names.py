"""Chooses the printed name of each value and block.

The user's own names are kept wherever no two would clash. Two loops side by side may both have
an %i, because a name is free again once its region ends.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from ssalab.ir.attributes import Number
from ssalab.ir.core import Block, Operation, Region, Value
from ssalab.ir.types import FloatType, i1, index

_LEGAL = re.compile(r"[0-9]+|[A-Za-z_$.-][A-Za-z0-9_$.-]*")


class _Namespace:
    def __init__(self, wished: Iterable[str | None]) -> None:
        self.wished = set(wished)  # A made-up name must not take one that the user has further on.
        self.taken: dict[str, None] = {}
        self.counters: Counter[str] = Counter()

    def claim(self, wish: str | None, fallback: str) -> str:
        if wish and not _LEGAL.fullmatch(wish):
            wish = re.sub(r"[^A-Za-z0-9_]", "_", wish if not wish[0].isdigit() else f"v{wish}")
        name = wish
        if not name or name in self.taken:
            stem = f"{wish}_" if wish and not wish.isdigit() else fallback
            name = None
            while name is None or name in self.taken or name in self.wished:
                name = f"{stem}{self.counters[stem] + stem.endswith('_')}"
                self.counters[stem] += 1
        self.taken[name] = None
        return name

    def release_to(self, size: int) -> None:
        while len(self.taken) > size:
            self.taken.popitem()


class Names:
    """`names[value]` is "%x" or "%r#1", and `names[block]` is "^loop"."""

    def __init__(self, root: Operation) -> None:
        self._text: dict[Value | Block, str] = {}
        self._name_isolated(root)

    def __getitem__(self, item: Value | Block) -> str:
        return self._text.get(item) or ("^unknown" if isinstance(item, Block) else "%unknown")

    def _name_isolated(self, root: Operation) -> None:
        ops = root.walk()
        values = [value for op in ops for value in op.results]
        values += [v for op in ops for r in op.regions for b in r.blocks for v in b.arguments]
        space = _Namespace(value.name.partition("#")[0] for value in values if value.name)
        self._name_results(root, space)
        for region in root.regions:
            self._name_region(region, space)

    def _name_region(self, region: Region, space: _Namespace) -> None:
        size = len(space.taken)
        labels = _Namespace(block.label for block in region.blocks)
        # With several blocks, a nested region may use a value that is written further down.
        name_ahead = len(region.blocks) > 1
        later: list[Region] = []
        for block in region.blocks:
            self._text[block] = "^" + labels.claim(block.label, "bb")
            for argument in block.arguments:
                self._text[argument] = "%" + space.claim(argument.name, "arg")
            for op in block.ops:
                self._name_results(op, space)
                if op.is_definition:
                    self._name_isolated(op)
                elif name_ahead:
                    later += op.regions
                else:
                    for inner in op.regions:
                        self._name_region(inner, space)
        for inner in later:
            self._name_region(inner, space)
        space.release_to(size)

    def _name_results(self, op: Operation, space: _Namespace) -> None:
        results = op.results
        if len(results) > 1:
            stem = (results[0].name or "").partition("#")[0]
            if all(value.name in (None, f"{stem}#{at}") for at, value in enumerate(results)):
                name = space.claim(stem, "")
                self._text.update((value, f"%{name}#{at}") for at, value in enumerate(results))
                return
        for value in results:
            self._text[value] = "%" + space.claim(value.name or _constant_name(op, space), "")


def _constant_name(op: Operation, space: _Namespace) -> str | None:
    """%c0, %c1_i32, %true and %cst, as mlir-opt names constants."""
    if op.name != "arith.constant":
        return None
    value = op.attributes.get("value")
    if not isinstance(value, Number) or isinstance(value.type, FloatType):
        name = "cst"
    elif value.type is i1:
        name = value.literal
    else:
        name = f"c{value.literal}" + ("" if value.type is index else f"_{value.type}")
    if name in space.wished and name not in space.taken:
        return f"{name}_"
    return name
