"""Which numbers a run combined with which, drawn as a tree.

The interpreter makes a new Python float for each result, and passes that same object on through
yields, block arguments, tensors and its own memory. The trace keeps them all alive. So a float's
`id` says which step computed it, whatever way it travelled. Only the caller's arrays lose that.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ssalab.dialects.builtin import Module
from ssalab.dialects.elementwise import Elementwise
from ssalab.dialects.machine import Buffer
from ssalab.engines.trace import Access, Step
from ssalab.ir import limits
from ssalab.ir.core import Operation, Value
from ssalab.ir.diagnostics import ArgumentError, commas, count
from ssalab.views.pictures import digraph, graph_picture, label, pale
from ssalab.views.tracing import steps_of, too_large
from ssalab.views.values import short_number
from ssalab.views.view import BLUE, GREY, RED, View

SIGNS = {"addf": "+", "subf": "-", "mulf": "*"}
EXACTLY = {"+": operator.add, "-": operator.sub, "*": operator.mul}


@dataclass(eq=False)
class Node:
    """An element of an argument, a constant (which has no name), or the result of one step."""

    name: str
    value: float
    inputs: Sequence[Node] = ()

    def __post_init__(self) -> None:
        self.depth: int = max((node.depth + 1 for node in self.inputs), default=0)

    @property
    def rounding(self) -> float:
        """How far this one step is from its exact result."""
        numbers = [node.value for node in self.inputs]
        if self.name not in EXACTLY or not all(map(math.isfinite, [*numbers, self.value])):
            return 0.0
        return float(Fraction(self.value) - EXACTLY[self.name](*map(Fraction, numbers)))


def floats_in(values: Iterable[Any]) -> list[float]:
    arrays = (np.asarray(v.data if isinstance(v, Buffer) else v, dtype=object) for v in values)
    return [element for array in arrays for element in array.flat if isinstance(element, float)]


class History:
    """Replays a trace, and finds the node of each float."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.by_id: dict[int, Node] = {}
        self.by_value: dict[tuple[int, Value], Node] = {}  # A maximum may be its operand's object.
        self.stored: dict[object, Node] = {}  # by their cells in the caller's arrays
        self.arrays: dict[object, str] = {}
        for argument, given in steps[0].defined.items():
            self._argument(argument.name or f"arg{argument.position}", given)
        for step in steps:
            for access in step.accesses:
                self._access(access)
            self._step(step)
        returned = [v for v in steps[-1].operands if not _is_callers(v)]
        self.roots = [self.node(x) for x in floats_in(returned)] or list(self.stored.values())

    def node(self, number: float) -> Node:
        return self.by_id.get(id(number)) or Node("", number)

    def _argument(self, name: str, given: Any) -> None:
        if isinstance(given, Buffer):
            self.arrays[given.allocation] = name
        else:
            for indices, element in np.ndenumerate(np.asarray(given, dtype=object)):
                self.by_id[id(element)] = Node(_element_name(name, indices), element)

    def _access(self, access: Access) -> None:
        buffer, number = access.buffer, access.value
        if _is_callers(buffer) and isinstance(number, float):
            cell = buffer.cell(access.indices)
            if access.is_store:
                self.stored[cell] = self.node(number)
            else:
                name = _element_name(self.arrays[buffer.allocation], access.indices)
                self.by_id[id(number)] = self.stored.get(cell) or Node(name, number)

    def _step(self, step: Step) -> None:
        op = step.at
        for value, made in step.defined.items():
            if isinstance(op, Elementwise) and op.name != "arith.select":
                self._computed(op, step, made)
            elif (
                isinstance(op, Operation) and isinstance(made, float) and id(made) not in self.by_id
            ):
                inputs = [] if op.regions else floats_in(_plain(step.operands))
                if inputs and not any(made is x for x in inputs):  # such as a vector.reduction
                    self.by_id[id(made)] = Node(op.name, made, [self.node(x) for x in inputs])
            if isinstance(made, float):
                self.by_value[step.depth, value] = self.node(made)

    def _computed(self, op: Elementwise, step: Step, made: Any) -> None:
        name = SIGNS.get(op.short_name, op.short_name)
        if isinstance(made, float):
            pairs = zip(op.operands, step.operands, strict=True)
            lanes = [[self.by_value[step.depth, v] for v, x in pairs if isinstance(x, float)]]
        else:
            columns = filter(None, (floats_in([operand]) for operand in step.operands))
            lanes = [list(map(self.node, lane)) for lane in zip(*columns, strict=False)]
        for number, inputs in zip(floats_in([made]), lanes, strict=False):
            # Widening a float changes nothing, so it gets no node of its own.
            self.by_id[id(number)] = inputs[0] if name == "extf" else Node(name, number, inputs)


def _plain(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if not isinstance(value, Buffer)]


def _is_callers(value: Any) -> bool:
    return isinstance(value, Buffer) and value.allocation.storage == "argument"


def _element_name(name: str, indices: Sequence[int]) -> str:
    return f"{name}[{commas(indices)}]" if indices else name


def _computed_nodes(roots: Sequence[Node]) -> list[Node]:
    """Each step that the roots depend on, after those that it depends on."""
    found: dict[Node, None] = {}
    waiting = list(reversed(roots))
    while waiting:
        node = waiting.pop()
        if node.inputs and node not in found:
            found[node] = None
            waiting += reversed(node.inputs)
    return sorted(found, key=lambda node: node.depth)


def reduction_tree(module: Module, function: str, *arguments: Any) -> View:
    """Run `function`, and draw how its floating-point results came from the arguments.

    A step that had to round has a double border, and says by how much.
    """
    nodes = _computed_nodes(History(steps_of(module, function, arguments)).roots)
    if not nodes:
        raise ArgumentError(f"this run of @{function} does no float arithmetic for its results")
    if len(nodes) > limits.PICTURE_NODES // 2:
        raise too_large(f"its tree has more than {limits.PICTURE_NODES} nodes")
    graph, lines = digraph(ordering="in", nodesep="0.12", ranksep="0.18"), []
    names = {node: f"t{number}" for number, node in enumerate(nodes)}
    for node, name in names.items():
        off = f"off by {node.rounding:+.3g}" if node.rounding else ""
        style = {"peripheries": "2", "fillcolor": pale(RED)} if off else {}
        graph.node(
            name, label(f"{node.name} gives {short_number(node.value)}\n{off}".strip()), **style
        )
        for position, source in enumerate(node.inputs):
            if source not in names:
                text = f"{source.name}\n{short_number(source.value)}".strip()
                colour = pale(BLUE if source.name else GREY)
                graph.node(f"{name}_{position}", label(text), style="filled", fillcolor=colour)
            graph.edge(names.get(source, f"{name}_{position}"), name)
        taken = commas(names.get(n) or n.name or short_number(n.value) for n in node.inputs)
        lines.append(f"{name} = {node.name}({taken}) = {short_number(node.value)} {off}".strip())
    rounded = sum(bool(node.rounding) for node in nodes)
    summary = f"{count(len(nodes), 'step')}, {nodes[-1].depth} deep, of which {rounded} rounded"
    graph.attr(label=label(f"@{function}: {summary}"), labelloc="t")
    return graph_picture(graph, f"The order of @{function} as a tree: {summary}.", "\n".join(lines))
