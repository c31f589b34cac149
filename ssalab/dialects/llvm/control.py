"""Functions, calls and branches."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, ClassVar

from ssalab.dialects import cf, func
from ssalab.dialects.base import SEGMENTS, Op, Terminator
from ssalab.dialects.llvm.base import (
    Instruction,
    PureInstruction,
    Writer,
    fastmath_flags,
    flags_text,
)
from ssalab.dialects.llvm.constants import linkage
from ssalab.dialects.llvm.types import LLVM_TYPE, FuncType, ir_type, is_llvm_type
from ssalab.dialects.operands import Operands
from ssalab.dialects.properties import Choice, Instance, Integer, Integers, Symbol
from ssalab.ir.attributes import SymbolRef, dictionary_text
from ssalab.ir.core import Effect, Operation, Value, types_of
from ssalab.ir.diagnostics import ParseError, UnsupportedError, commas, count
from ssalab.ir.types import FunctionType, Type
from ssalab.ir.verifier import Context
from ssalab.syntax.parser import Parser
from ssalab.syntax.printer import Printer


def calling_convention() -> Choice:
    return Choice(("ccc",), "#llvm.cconv<{}>", "CConv", "ccc")


class Func(Op):
    names = ("llvm.func",)
    example = "@name(%x: f32) -> f32 { ... }"
    region_count = 1
    single_block = False
    is_isolated = True
    parents = ("builtin.module",)
    sym_name = Instance(str, "a string")
    function_type = Instance(FuncType, "an !llvm.func type")
    linkage = Choice(linkage().words, linkage().generic, default="external")
    arg_attrs = func.Dictionaries()
    res_attrs = func.Dictionaries()
    convention = calling_convention()
    unnamed_addr = Integer(default=0)
    visibility_ = Integer(default=0)

    @property
    def is_declaration(self) -> bool:
        return not self.regions[0].blocks

    @property
    def result_types(self) -> list[Type]:
        return [] if self.function_type.result is None else [self.function_type.result]

    def attributes_of_arguments(self) -> Sequence[func.Dictionary]:
        return self.arg_attrs or [{}] * len(self.function_type.inputs)

    def verify(self) -> None:
        inputs = self.function_type.inputs
        if len(self.attributes_of_arguments()) != len(inputs):
            message = f"@{self.sym_name} has {count(len(inputs), 'argument')}"
            raise self.error(f"{message}, but attributes for {len(self.arg_attrs)}")
        if not self.is_declaration:
            self.require_arguments(self.regions[0], inputs)

    def verify_exit(self, terminator: Operation) -> None:
        if isinstance(terminator, Return):
            receiver = f"@{self.sym_name} is declared to return"
            terminator.require_match(terminator.operands, self.result_types, receiver)

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """linkage?, and then just what follows func.func"""
        choice = cls.properties["linkage"]
        word = choice.read(parser) if choice.is_next(parser) else "external"
        read = func.Func.parse(parser)
        signature = read.attributes["function_type"]
        if len(signature.results) > 1:
            raise ParseError("llvm.func returns one value at most, or a struct", read.location)
        for type in (*signature.inputs, *signature.results):
            if not is_llvm_type(type):
                raise ParseError(f"expected {LLVM_TYPE.description}, not {type}", read.location)
        assert isinstance(read, Op)
        written = read.encoded_attributes()
        attributes = written[0] | written[1]
        attributes["function_type"] = FuncType(signature.inputs, *signature.results)
        return cls.parsed(parser, regions=read.regions, attributes=attributes, linkage=word)

    def text(self, out: Printer) -> str:
        inputs: Sequence[object] = self.function_type.inputs
        if not self.is_declaration:
            inputs = [out.arguments([argument]) for argument in self.body.arguments]
        pairs = zip(inputs, self.attributes_of_arguments(), strict=True)
        arguments = commas(f"{item} {dictionary_text(d)}" if d else item for item, d in pairs)
        text = "" if self.linkage == "external" else f" {self.linkage}"
        text += f" {SymbolRef(self.sym_name)}({arguments}){out.arrow(self.result_types)}"
        shown = ("sym_name", "function_type", "linkage", "arg_attrs")
        text += self.attribute_text(*shown, keyword="attributes")
        return text if self.is_declaration else f"{text} {out.region(self.regions[0])}"


class Return(Terminator, Instruction):
    names = ("llvm.return",)
    parents = ("llvm.func",)
    values = Operands()
    syntax = "attr-dict{ $values : type($values)}"

    def instruction(self, ir: Writer) -> str:
        return f"ret {ir.typed(self.operands) or 'void'}"


class Unreachable(Terminator, Instruction):
    names = ("llvm.unreachable",)
    parents = ("llvm.func",)
    syntax = "attr-dict"

    def instruction(self, ir: Writer) -> str:
        return "unreachable"


class Br(cf.Br, Instruction):
    """LLVM IR has no block arguments: the translation makes a phi node of each."""

    names = ("llvm.br",)

    def instruction(self, ir: Writer) -> str:
        return f"br label {ir[self.successors[0]]}"


class CondBr(cf.CondBr, Instruction):
    names = ("llvm.cond_br",)

    def instruction(self, ir: Writer) -> str:
        text = f"br {ir.typed(self.operands[:1])}, "
        text += commas(f"label {ir[block]}" for block in self.successors)
        weights = commas(f"i32 {weight}" for weight in self.branch_weights)
        return f'{text}, !prof !{{!"branch_weights", {weights}}}' if weights else text


class Calling(Instruction):
    """TARGET(%x, %y) : (f32, f32) -> f32"""

    result_count: ClassVar[int | None] = None
    arguments = Operands()
    fastmath = fastmath_flags()
    target_field = ""  # the property that says what is called, unless the operation's name does

    def target(self, ir: Writer) -> str:
        raise NotImplementedError

    def verify(self) -> None:
        if len(self.results) > 1:
            raise self.error(f"{self.name} has one result at most")

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        """target `(` operands `)` dictionary? `:` function-type"""
        given: dict[str, Any] = {}
        if cls.target_field:
            if parser.at_value:
                raise parser.unsupported("a call through a pointer")
            given[cls.target_field] = cls.properties[cls.target_field].read(parser)
        arguments, attributes = parser.enclosed("(", parser.operand), parser.dictionary()
        parser.expect(":")
        signature = parser.function_type()
        parser.state_types(arguments, signature.inputs)
        types = signature.results
        return cls.parsed(parser, arguments, types=types, attributes=attributes, **given)

    def text(self, out: Printer) -> str:
        key = self.target_field
        target = f" {self.properties[key].show(self.attributes[key])}" if key else ""
        signature = FunctionType(tuple(types_of(self.operands)), tuple(types_of(self.results)))
        attributes = self.attribute_text(key, "bundles")
        return f"{target}({out.values(self.operands)}){attributes} : {signature}"

    def instruction(self, ir: Writer) -> str:
        type = ir_type(self.results[0].type if self.results else None)
        return (
            f"call{flags_text(self.fastmath)} {type} {self.target(ir)}({ir.typed(self.operands)})"
        )


class Bundled(Calling):
    """MLIR's generic form must say that these have no "operand bundles"."""

    bundle_operands = Operands()
    bundles = Integers("op_bundle_sizes", ())

    def verify(self) -> None:
        super().verify()
        if self.bundle_operands:
            raise UnsupportedError("an operand bundle is outside ssalab", self.location)

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(effect, None) for effect in Effect]

    def encoded_attributes(self) -> tuple[dict[str, Any], dict[str, Any]]:
        own, others = super().encoded_attributes()
        return own | {"op_bundle_sizes": self.properties[SEGMENTS].encode(())}, others


class Call(Bundled):
    names = ("llvm.call",)
    example = "@name(%x) : (f32) -> f32"
    callee = Symbol()
    convention = calling_convention()
    tail = Choice(("none",), "#llvm.tailcallkind<{}>", "TailCallKind", "none")
    target_field = "callee"

    def verify_in_context(self, context: Context) -> None:
        function = context.symbols.get(self.callee)
        if not isinstance(function, Func):
            raise self.error(f"there is no llvm.func @{self.callee}")
        function.verify_structure()
        self.require_match(self.operands, function.function_type.inputs, f"@{self.callee} takes")
        if types_of(self.results) != function.result_types:
            returned = commas(function.result_types) or "nothing"
            raise self.error(f"@{self.callee} returns {returned}, which this call does not expect")

    def target(self, ir: Writer) -> str:
        return ir.symbol(self.callee)


class CallIntrinsic(Bundled):
    """A function that LLVM itself knows. LLVM completes its name from the types of the call."""

    names = ("llvm.call_intrinsic",)
    example = '"llvm.sqrt"(%x) : (f32) -> f32'
    intrin = Instance(str, "a string")
    target_field = "intrin"

    def verify(self) -> None:
        super().verify()
        if not re.fullmatch(r"llvm\.[A-Za-z0-9_.]+", self.intrin):
            raise self.error('the name of an intrinsic starts with "llvm.", as in "llvm.sqrt"')

    def target(self, ir: Writer) -> str:
        return f"@{self.intrin}"


# The intrinsics that have an operation of their own, and how many operands each takes.
ARITY = {
    **dict.fromkeys(["fabs", "sqrt", "ceil", "floor", "trunc", "round", "roundeven"], 1),
    **dict.fromkeys(["copysign", "maximum", "minimum", "maxnum", "minnum"], 2),
    **dict.fromkeys(["smax", "smin", "umax", "umin"], 2),
    **dict.fromkeys(["fma", "fmuladd"], 3),
}


class Intrinsic(Calling, PureInstruction):
    names = tuple(f"llvm.intr.{name}" for name in ARITY)
    example = "(%x) : (f32) -> f32"
    result_count = 1

    def verify(self) -> None:
        types = [self.result.type] * ARITY[self.short_name]
        self.require_match(self.operands, types, "it takes")

    def target(self, ir: Writer) -> str:
        return f"@llvm.{self.short_name}"
