"""Where memory comes from: the heap, the stack, or a global."""

from __future__ import annotations

from typing import Any

from ssalab.dialects.base import Meaning, Op, PureOp
from ssalab.dialects.func import Visibility
from ssalab.dialects.kinds import ANY_MEMREF, INDEX, MEMREF
from ssalab.dialects.machine import Buffer, Machine, Storage
from ssalab.dialects.operands import Operand, Operands, fill_in
from ssalab.dialects.properties import Alignment, Flag, Instance, Property, Symbol
from ssalab.dialects.shaped import (
    verify_sizes,
)
from ssalab.ir.affine import AffineMap
from ssalab.ir.attributes import UNIT, Attribute, Dense, SymbolRef, Unit, string_text
from ssalab.ir.core import Effect, Operation, Value
from ssalab.ir.diagnostics import ParseError, UnsupportedError, count, did_you_mean
from ssalab.ir.types import MemRefType, Strided, TensorType, Type
from ssalab.ir.verifier import Context
from ssalab.syntax.parser import Parser
from ssalab.syntax.printer import Printer


def require_plain_layout(op: Op, type: Type) -> None:
    """Refuse to make memory with gaps, as MLIR's own lowering does. Such types still parse."""
    assert isinstance(type, MemRefType)
    if type.strided != Strided.row_major(type.shape):
        raise UnsupportedError(
            f"running {op.name} with a layout is outside ssalab",
            op.location,
            help="allocate a plain memref, and take a memref.subview of it",
        )


class Alloc(Op):
    """New, uninitialised memory. `alloca` lasts until its function returns, `alloc` until freed."""

    names = ("memref.alloc", "memref.alloca")
    result_count = 1
    result_kind = MEMREF
    sizes = Operands(INDEX)
    layout_symbols = Operands(INDEX)
    alignment = Alignment()
    syntax = "($sizes){[$layout_symbols]} attr-dict : type($result)"

    @property
    def storage(self) -> Storage:
        return "heap" if self.name == "memref.alloc" else "stack"

    def verify(self) -> None:
        type = self.result.type
        assert isinstance(type, MemRefType)
        verify_sizes(self, type, len(self.sizes))
        wanted = type.layout.symbols if isinstance(type.layout, AffineMap) else 0
        if isinstance(type.layout, Strided):
            wanted = [*type.layout.strides, type.layout.offset].count(None)
        if wanted != len(self.layout_symbols):
            message = f"the layout of {type} takes {count(wanted, 'symbol')} in square brackets"
            raise self.error(f"{message}, but {self.name} gives {len(self.layout_symbols)}")

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(Effect.ALLOCATE, self.result)]

    def meaning(self, machine: Machine) -> Meaning:
        type, storage = self.result.type, self.storage
        require_plain_layout(self, type)
        return lambda *sizes: machine.allocate(
            self, type.element, fill_in(type.shape, sizes), storage
        )


class Dealloc(Op):
    names = ("memref.dealloc",)
    memref = Operand(ANY_MEMREF, Effect.FREE)
    syntax = "$memref attr-dict : type($memref)"

    def meaning(self, machine: Machine) -> Meaning:
        return machine.free


class InitialValue(Property[Dense | Unit | None]):
    """The elements; UNIT for `uninitialized`; None if another module would define them."""

    description = "dense<...> or uninitialized"

    def decode(self, attribute: Attribute) -> Dense | Unit | None:
        return attribute if isinstance(attribute, Dense | Unit) else None


class Global(Op):
    names = ("memref.global",)
    example = '"private" constant @name : memref<2xf32> = dense<[1.0, 2.0]>'
    sym_name = Instance(str, "a string")
    sym_visibility = Visibility()
    memref_type = Instance(MemRefType, "a memref type", key="type")
    initial_value = InitialValue(default=None)
    constant = Flag()
    alignment = Alignment()
    parents = ("builtin.module",)

    def verify(self) -> None:
        type, initial = self.memref_type, self.initial_value
        if not type.is_static:
            raise self.error(f"a global needs sizes that are known, and {type} does not have them")
        if isinstance(initial, Dense) and initial.type != TensorType(type.shape, type.element):
            raise self.error(f"a {initial.type} cannot be the initial value of a {type}")

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(Effect.OBSERVABLE, None)]

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """string? `constant`? symbol `:` type (`=` (`uninitialized` | dense))? dictionary?"""
        written: dict[str, Any] = {"sym_visibility": parser.string()} if parser.at_string else {}
        if parser.accept("constant"):
            written["constant"] = UNIT
        written["sym_name"] = parser.symbol()
        parser.expect(":")
        where, type = parser.here, parser.type()
        if not isinstance(type, MemRefType) or not type.is_static:
            raise ParseError(f"a global is a memref whose sizes are known, not {type}", where)
        written["type"] = type
        if parser.accept("="):
            if parser.token in ("dense_resource", "sparse"):
                raise parser.unsupported(f"the attribute {parser.token}")
            elements = TensorType(type.shape, type.element)
            uninitialised = parser.accept("uninitialized")
            written["initial_value"] = UNIT if uninitialised else parser.dense(elements)
        return cls.parsed(parser, attributes=parser.dictionary() | written)

    def text(self, out: Printer) -> str:
        text = f" {string_text(self.sym_visibility)}" if self.sym_visibility else ""
        text += f"{' constant' if self.constant else ''} {SymbolRef(self.sym_name)}"
        text += f" : {self.memref_type}"
        if (initial := self.initial_value) is not None:
            text += f" = {initial.literal if isinstance(initial, Dense) else 'uninitialized'}"
        shown = ("sym_name", "sym_visibility", "memref_type", "initial_value", "constant")
        return text + self.attribute_text(*shown)


class GetGlobal(PureOp):
    names = ("memref.get_global",)
    result_kind = MEMREF
    symbol = Symbol("name")
    syntax = "$symbol : type($result) attr-dict"

    def verify_in_context(self, context: Context) -> None:
        target = context.symbols.get(self.symbol)
        if not isinstance(target, Global):
            known = (f"@{name}" for name, op in context.symbols.items() if isinstance(op, Global))
            advice = did_you_mean(f"@{self.symbol}", known)
            raise self.error(f"there is no memref.global @{self.symbol}", help=advice)
        target.verify_structure()
        if target.memref_type != self.result.type:
            raise self.error(f"@{self.symbol} is a {target.memref_type}, not a {self.result.type}")

    def meaning(self, machine: Machine) -> Meaning:
        name = self.symbol

        def run() -> Buffer:
            return machine.global_buffer(name)

        return run
