"""The llvm dialect: LLVM IR, written as MLIR. Each operation's meaning is one LLVM instruction."""

from ssalab.dialects.llvm import arithmetic, parallel
from ssalab.dialects.llvm.aggregates import ExtractValue, InsertValue
from ssalab.dialects.llvm.base import Instruction, Literal, Writer
from ssalab.dialects.llvm.constants import AddressOf, Constant, Global
from ssalab.dialects.llvm.control import Br, Call, CallIntrinsic, CondBr, Func, Return
from ssalab.dialects.llvm.memory import Alloca, GetElementPtr, Load, Store
from ssalab.dialects.llvm.types import ArrayType, FuncType, PointerType, StructType, ptr
from ssalab.dialects.llvm.vectors import ShuffleVector

__all__ = [
    "AddressOf",
    "Alloca",
    "ArrayType",
    "Br",
    "Call",
    "CallIntrinsic",
    "CondBr",
    "Constant",
    "ExtractValue",
    "Func",
    "FuncType",
    "GetElementPtr",
    "Global",
    "InsertValue",
    "Instruction",
    "Literal",
    "Load",
    "PointerType",
    "Return",
    "ShuffleVector",
    "Store",
    "StructType",
    "Writer",
    "arithmetic",
    "parallel",
    "ptr",
]
