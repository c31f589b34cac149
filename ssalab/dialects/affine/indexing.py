"""Computing an index with an affine map, and loading or storing at one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ssalab.dialects.affine import maps
from ssalab.dialects.base import Meaning, Op
from ssalab.dialects.kinds import INDEX, MEMREF
from ssalab.dialects.machine import Machine
from ssalab.dialects.operands import Operand, Operands
from ssalab.dialects.shaped import verify_stored, verify_subscripts
from ssalab.ir.affine import AffineMap
from ssalab.ir.core import Effect, Operation, Value
from ssalab.ir.types import Type, index
from ssalab.ir.verifier import Context
from ssalab.syntax.parser import Parser
from ssalab.syntax.printer import Printer


class Apply(Op):
    """The one result of a map, or the least or greatest of several."""

    names = ("affine.apply", "affine.min", "affine.max")
    example = "affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%n]"
    result_count = 1
    inputs = Operands(INDEX)
    map = maps.map_property()

    def infer_types(self) -> Sequence[Type]:
        return [index]

    def verify(self) -> None:
        maps.verify_count(self, self.map, self.inputs)
        results = len(self.map.results)
        if results == 0 or (results > 1 and self.name == "affine.apply"):
            raise self.error(f"{self.name} gives one index, but its map has {results} results")

    def verify_in_context(self, context: Context) -> None:
        # It may compute with any index, but must not pass off a loop's index as fixed.
        for value in self.inputs[self.map.dims :] if self.name == "affine.apply" else ():
            if maps.is_valid(value, "dimension", self, context.proven):
                maps.verify_roles(self, AffineMap(0, 1, ()), [value], context)

    def may_fault(self) -> bool:
        return maps.may_divide_badly(self.map)

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """map inputs dictionary?"""
        map, inputs = maps.read_applied_map(parser)
        return cls.parsed(parser, inputs, map=map, attributes=parser.dictionary())

    def text(self, out: Printer) -> str:
        return (
            f" {self.map}{maps.inputs_text(self.map, self.inputs, out)}{self.attribute_text('map')}"
        )

    def meaning(self, machine: Machine) -> Meaning:
        evaluate, pick = maps.evaluator(self.map), min if self.name == "affine.min" else max
        return lambda *inputs: pick(evaluate(inputs))


class Access(Op):
    """A load or a store at `map(inputs)`."""

    memref: Operand
    inputs: Operands
    map = maps.map_property()

    def verify(self) -> None:
        maps.verify_count(self, self.map, self.inputs)
        verify_subscripts(self, self.memref, len(self.map.results))

    def verify_in_context(self, context: Context) -> None:
        maps.verify_roles(self, self.map, self.inputs, context)

    @classmethod
    def read_place(cls, parser: Parser, *stored: Value) -> Operation:
        """operand `[` affine-expression, ... `]` dictionary? `:` type"""
        memref, reader = parser.operand(), maps.InlineMap(parser)
        map, inputs = reader.finish(parser.enclosed("[", reader.expression))
        attributes = parser.dictionary()
        parser.expect(":")
        parser.state_types([memref], [parser.type()])
        return cls.parsed(parser, *stored, memref, inputs, map=map, attributes=attributes)

    def place_text(self, out: Printer) -> str:
        subscripts = maps.inline_text(self.map.results, self.map, self.inputs, out)
        return f"{out[self.memref]}[{subscripts}]{self.attribute_text('map')} : {self.memref.type}"


class Load(Access):
    names = ("affine.load",)
    example = "%memref[%i + 1] : TYPE"
    result_count = 1
    memref = Operand(MEMREF, Effect.READ)
    inputs = Operands(INDEX)

    def infer_types(self) -> Sequence[Type]:
        return [self.memref.type.element]

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        return cls.read_place(parser)

    def text(self, out: Printer) -> str:
        return f" {self.place_text(out)}"

    def meaning(self, machine: Machine) -> Meaning:
        evaluate, load = maps.evaluator(self.map), machine.load
        return lambda buffer, *inputs: load(self, buffer, evaluate(inputs))


class Store(Access):
    names = ("affine.store",)
    example = "%value, %memref[%i + 1] : TYPE"
    value = Operand()
    memref = Operand(MEMREF, Effect.WRITE)
    inputs = Operands(INDEX)

    def verify(self) -> None:
        super().verify()
        verify_stored(self, self.value, self.memref)

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        value = parser.operand()
        parser.expect(",")
        return cls.read_place(parser, value)

    def text(self, out: Printer) -> str:
        return f" {out[self.value]}, {self.place_text(out)}"

    def meaning(self, machine: Machine) -> Meaning:
        evaluate, store = maps.evaluator(self.map), machine.store

        def run(value: Any, buffer: Any, *inputs: int) -> None:
            store(self, buffer, evaluate(inputs), value)

        return run
