"""A lowered module made ready to be called: its LLVM IR, with an *entry point* for each function.

Every entry point is `void entry(int64_t *frame)`, whatever its function takes and returns:

    frame:  | bytes of stack it may use | a word for each argument | a word for each result |

A memref is a word for each of its fields. A vector is the address of its lanes, in row-major order.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from ssalab.dialects import llvm
from ssalab.dialects.builtin import Module
from ssalab.dialects.llvm import ArrayType, StructType
from ssalab.dialects.llvm.types import byte_size, ir_type
from ssalab.engines import runtime
from ssalab.engines.arguments import Parameter, Signature
from ssalab.engines.native.translation import Translation
from ssalab.ir import limits
from ssalab.ir.collector import collector_paused
from ssalab.ir.core import Operation
from ssalab.ir.diagnostics import Location, UnsupportedError, commas
from ssalab.ir.types import FunctionType, IntegerType, ScalarType, Type, VectorType, i1
from ssalab.passes.convert_to_llvm import symbols
from ssalab.passes.convert_to_llvm.builder import known
from ssalab.passes.convert_to_llvm.representation import storage_type
from ssalab.passes.convert_to_llvm.signatures import PYTHON

GLOBAL_BYTES = limits.ALLOCATION_BYTES // 8  # LLVM holds several copies while it compiles.
UNKNOWN_STACK = 2**20  # the estimate for all the allocas whose size is not a constant


@dataclass(frozen=True)
class Entry:
    symbol: str
    signature: Signature  # as it was before lowering
    written: tuple[bool, ...]  # whether it may write to each argument
    words: int  # in its frame
    exit: Location
    vectors_as_memrefs: bool  # as engines/lowering/vectors.py arranges for types that LLVM lacks


@dataclass(frozen=True)
class Executable:
    text: str  # LLVM IR, without a target
    entries: dict[str, Entry]
    sites: Mapping[int, Operation]  # the call to ssalab.fault that each number stands for
    imports: frozenset[str]
    stack_bytes: int  # more than one call of every function needs, at a vscale of 1


@collector_paused()
def prepare(module: Module) -> Executable:
    """`module` is all in the llvm dialect."""
    ir, ops = Translation(module, private=True), module.walk()
    parts, entries = [ir.text()], {}
    defined = [op for op in module.body.ops if isinstance(op, llvm.Func) and not op.is_declaration]
    is_recorded = any(PYTHON in function.attributes for function in defined)
    for function in defined:
        if PYTHON in function.attributes or not is_recorded:
            writer = _EntryWriter(ir, function, f"ssalab.entry.{len(parts)}")
            parts.append(writer.text())
            signature, written = _signature(function)
            returns = (b.terminator for b in function.regions[0].blocks if not b.successors)
            exit = next(returns, function).location
            as_memrefs = "vectors_as_memrefs" in function.attributes.get(PYTHON, ())
            entries[signature.name] = Entry(
                writer.symbol, signature, written, writer.words, exit, as_memrefs
            )
    calls = [op for op in ops if isinstance(op, llvm.Call) and op.callee == "ssalab.fault"]
    text = "\n".join(parts)
    sites = {known(call.operands[0]): call for call in calls if call.operands}
    return Executable(text, entries, sites, _imports(module, ops), _stack_bytes(ops))


def _imports(module: Module, ops: list[Operation]) -> frozenset[str]:
    """Refuse to reach anything outside the module but the runtime."""
    table: dict[str, Any] = module.symbols
    imports, room = set(), GLOBAL_BYTES
    for op in ops:
        if isinstance(op, llvm.Global) and (room := room - byte_size(op.global_type)) < 0:
            message = f"these globals go past the limit of {GLOBAL_BYTES:,} bytes"
            raise UnsupportedError(message, op.location)
        name = (
            op.callee
            if isinstance(op, llvm.Call)
            else op.symbol
            if isinstance(op, llvm.AddressOf)
            else None
        )
        if name is None or not table[name].is_declaration or name in imports:
            continue
        if isinstance(table[name], llvm.Global):
            raise UnsupportedError(
                f"@{name} is declared, but no module here defines it", op.location
            )
        if symbols.RUNTIME.get(name) != (type := table[name].function_type):
            runtime.check_declaration(
                name, FunctionType(type.inputs, (*table[name].result_types,)), op.location
            )
        imports.add(name)
    return frozenset(imports)


def _stack_bytes(ops: list[Operation]) -> int:
    """As if every value were spilled to a place of its own."""
    is_unknown = any(isinstance(op, llvm.Alloca) and known(op.count) is None for op in ops)
    total = UNKNOWN_STACK if is_unknown else 0
    for op in ops:
        if isinstance(op, llvm.Alloca):
            total += abs(known(op.count) or 0) * byte_size(op.item) + 64
        elif isinstance(op, llvm.Func):
            arguments = (value for block in op.regions[0].blocks for value in block.arguments)
            total += 256 + sum(2 * byte_size(value.type) for value in arguments)
        elif op.results and not isinstance(op, llvm.InsertValue):
            total += max(8, byte_size(op.results[0].type))
    return total


def _signature(function: llvm.Func) -> tuple[Signature, tuple[bool, ...]]:
    record, where = function.attributes.get(PYTHON), function.location
    if record is None:  # It was written in the llvm dialect, so its own types are all there is.
        names = [value.name or f"arg{at}" for at, value in enumerate(function.body.arguments)]
        type = FunctionType(function.function_type.inputs, tuple(function.result_types))
        record = {"name": function.sym_name, "type": type, "arguments": names}
    try:
        name, type = record["name"], record["type"]
        no = (False,) * len(type.inputs)
        flags = (record.get(key, no) for key in ("noalias", "read_only", "written"))
        rows = list(zip(record["arguments"], type.inputs, *flags, strict=True))
        parameters = tuple(Parameter(name, f"%{row[0]}", row[1], where, *row[2:4]) for row in rows)
        return Signature(name + "", parameters, type.results, where), tuple(row[4] for row in rows)
    except (TypeError, KeyError, ValueError, AttributeError):
        raise UnsupportedError(
            f"the attribute {PYTHON} is not as convert-to-llvm left it", where
        ) from None


def _holds_vectors(type: Type) -> bool:
    return (
        _holds_vectors(type.item) if isinstance(type, ArrayType) else isinstance(type, VectorType)
    )


def _members(type: Type) -> Iterator[tuple[int, Type]]:
    fields = type.fields if isinstance(type, StructType) else ()
    return enumerate([type.item] * type.count if isinstance(type, ArrayType) else fields)


class _EntryWriter:
    def __init__(self, ir: Translation, function: llvm.Func, symbol: str) -> None:
        self.ir, self.function, self.symbol = ir, function, symbol
        self.lines: list[str] = []
        self.words, self.numbers = 0, count()

    def emit(self, instruction: str) -> str:
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def next_word(self) -> str:
        self.words += 1
        return self.emit(f"getelementptr i64, ptr %frame, i64 {self.words - 1}")

    def text(self) -> str:
        self.reset_variables()
        type = self.function.function_type
        arguments = commas(f"{ir_type(item)} {self.read(item)}" for item in type.inputs)
        call = f"call {ir_type(type.result)} {self.ir.symbol(self.function.sym_name)}({arguments})"
        if type.result is None:
            self.lines.append(call)
        else:
            self.write(type.result, self.emit(call))
        # With optnone, LLVM spends no time on it, and does not copy the function into it.
        head = f"define void @{self.symbol}(ptr %frame) nounwind noinline optnone {{"
        return "\n  ".join([head, *self.lines, "ret void\n}\n"])

    def reset_variables(self) -> None:
        room = self.next_word()
        for name in (symbols.STOPPED, symbols.DEPTH, symbols.STACK_END):
            if name in self.ir.defined:
                value = "0"
                if name == symbols.STACK_END:
                    here = self.emit(
                        f"ptrtoint ptr {self.emit('call ptr @llvm.stacksave()')} to i64"
                    )
                    value = self.emit(f"sub i64 {here}, {self.emit(f'load i64, ptr {room}')}")
                self.lines.append(f"store i64 {value}, ptr {self.ir.symbol(name)}")

    def lanes(self, type: VectorType, cursor: list[str]) -> tuple[str, str, str]:
        """Where the next row is, and its type and alignment in memory."""
        element, address = _in_memory(type.element), cursor[0]
        size = str(type.shape[0])
        if type.scalable[0]:
            size = self.emit(f"mul i64 {self.emit('call i64 @llvm.vscale()')}, {size}")
        cursor[0] = self.emit(f"getelementptr {ir_type(element)}, ptr {address}, i64 {size}")
        return address, ir_type(type.with_element(element)), f"align {byte_size(element)}"

    def read(self, type: Type, cursor: list[str] | None = None) -> str:
        """`cursor` holds the address of the next row, within an array of vectors."""
        name = ir_type(type)
        if cursor is None and _holds_vectors(type):
            cursor = [self.emit(f"load ptr, ptr {self.next_word()}")]
        if isinstance(type, ArrayType | StructType):
            whole = "poison"
            for at, member in _members(type):
                part = f"{ir_type(member)} {self.read(member, cursor)}"
                whole = self.emit(f"insertvalue {name} {whole}, {part}, {at}")
            return whole
        if cursor is not None and isinstance(type, VectorType):
            address, stored, alignment = self.lanes(type, cursor)
        else:
            address, alignment = self.next_word(), "align 8"
            stored = "i64" if isinstance(type, IntegerType) else name
        value = self.emit(f"load {stored}, ptr {address}, {alignment}")
        return value if stored == name else self.emit(f"trunc {stored} {value} to {name}")

    def write(self, type: Type, value: str, cursor: list[str] | None = None) -> None:
        name = ir_type(type)
        if cursor is None and _holds_vectors(type):
            cursor = [self.emit(f"load ptr, ptr {self.next_word()}")]
        if isinstance(type, ArrayType | StructType):
            for at, member in _members(type):
                self.write(member, self.emit(f"extractvalue {name} {value}, {at}"), cursor)
            return
        if cursor is not None and isinstance(type, VectorType):
            address, stored, alignment = self.lanes(type, cursor)
        else:
            address, alignment = self.next_word(), "align 8"
            stored = "i64" if isinstance(type, IntegerType) else name
        if stored != name:
            value = self.emit(
                f"{'zext' if type.element is i1 else 'sext'} {name} {value} to {stored}"
            )
        self.lines.append(f"store {stored} {value}, ptr {address}, {alignment}")


def _in_memory(element: ScalarType) -> ScalarType:
    return storage_type(element) if isinstance(element, IntegerType) else element
