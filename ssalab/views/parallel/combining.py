"""The order in which one run of a parallel loop combined its values, drawn as a tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ssalab.dialects import scf
from ssalab.dialects.builtin import Module
from ssalab.engines.schedules import Combine, Schedule
from ssalab.engines.trace import Step
from ssalab.ir import limits
from ssalab.ir.core import Block, Operation, Region, Value
from ssalab.ir.diagnostics import ArgumentError, commas, count
from ssalab.passes.pipeline import transform
from ssalab.views.pictures import digraph, graph_picture, label, pale
from ssalab.views.tracing import steps_of, too_large
from ssalab.views.values import short_number
from ssalab.views.view import BLUE, GREEN, ORANGE, View

FILLS = {"init": pale(ORANGE, 0.3), "iteration": pale(BLUE), "tile": pale(GREEN, 0.25)}
MAX_VALUES = limits.PICTURE_NODES // 2


@dataclass
class Node:
    value: Any
    title: str  # where a leaf comes from, or the operation that combined two nodes
    role: str = ""
    parts: Sequence[Node] = ()


def combining_order(
    module: Module,
    function: str,
    *arguments: Any,
    schedule: str = "ordered",
    seed: int = 0,
    position: int = 0,
) -> View:
    """Run `function`, and draw the reduction at `position` of the last parallel loop to finish."""
    lowered = transform(module, "lower-affine")
    steps = steps_of(lowered, function, arguments, schedule=schedule, seed=seed)
    if sum(isinstance(step.at, scf.Reduce) for step in steps) > MAX_VALUES:
        raise too_large(f"the limit is {MAX_VALUES} iterations")
    roots = _trees(steps, Schedule(schedule))
    if position not in range(len(roots)):
        found = count(len(roots), "reduction")
        raise ArgumentError(f"there is no reduction {position!r:.20}: the last loop has {found}")
    graph = digraph(ordering="in", nodesep="0.12", ranksep="0.22")
    text = _draw(graph, roots[position])
    alt = f"With the {schedule} schedule, the result is {short_number(roots[position].value)}."
    return graph_picture(graph, alt, text)


def _trees(steps: Sequence[Step], schedule: Schedule) -> Sequence[Node]:
    """Repeat each loop's combining on nodes, with the numbers that the real run came to."""
    point: dict[Operation | None, str] = {}
    offers: dict[tuple[object, int], list[list[Node]]] = defaultdict(list)
    returned: dict[tuple[object, int], list[Any]] = defaultdict(list)
    subtrees: dict[Value, Node] = {}
    roots: Sequence[Node] = []

    def leaves(values: Sequence[Value], numbers: Sequence[Any], title: str) -> list[Node]:
        role = "init" if title == "init" else "iteration"
        pairs = zip(values, numbers, strict=True)
        return [subtrees.pop(value, Node(x, title, role)) for value, x in pairs]

    for step in steps:
        at = step.at
        if isinstance(at, Block):
            names = (f"{i} = {x}" if i.name else x for i, x in step.defined.items())
            point[at.parent] = commas(names) if isinstance(at.parent, scf.Parallel) else ""
        elif isinstance(at, scf.ReduceReturn) and at.block:
            returned[at.block.region, step.depth].append(step.operands[0])
        elif isinstance(at, scf.Reduce):
            offer = leaves(at.operands, step.operands, point[at.parent])
            offers[at.parent, step.depth].append(offer)
        elif isinstance(at, scf.Parallel):
            inits = leaves(at.inits, step.operands[3 * len(at.steps) :], "init")
            joins = [_joiner(r, iter(returned.pop((r, step.depth), []))) for r in at.reduce.regions]
            roots = schedule.reduce(inits, offers.pop((at, step.depth), []), joins)
            subtrees.update(zip(at.results, roots, strict=True))
            for root in roots:
                root.role = root.role or "tile"
    return roots


def _joiner(region: Region, results: Iterator[Any]) -> Combine:
    ops = region.blocks[0].ops[:-1]
    title = ops[0].name.partition(".")[2] if len(ops) == 1 else "region"
    return lambda left, right: Node(next(results), title, parts=(left, right))


def _draw(graph: Any, node: Node) -> str:
    """Add `node` and all above it. Returns the same tree as a formula."""
    name, number = str(id(node)), short_number(node.value)
    text = f"{node.title}\n{number}"
    border = "2" if node.role in ("init", "tile") else "1"
    graph.node(name, label(text), fillcolor=FILLS.get(node.role, "#f4f4f4"), penwidth=border)
    formulas = [_draw(graph, part) for part in node.parts]
    for part in node.parts:
        graph.edge(str(id(part)), name)
    return f"{node.title}({commas(formulas)})" if formulas else number
