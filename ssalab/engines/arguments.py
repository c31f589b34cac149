"""Checks that Python values fit a function's types, in the same way for every engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from ssalab.dialects.func import Func
from ssalab.dialects.lazy import Array
from ssalab.ir import numbers
from ssalab.ir.diagnostics import ArgumentError, Location, commas, count
from ssalab.ir.types import (
    FloatType,
    FunctionType,
    MemRefType,
    ScalarType,
    Strided,
    TensorType,
    Type,
    VectorType,
    bf16,
    i1,
    sizes_agree,
)


@cache
def dtype_of(type: ScalarType) -> np.dtype[Any]:
    """The NumPy type that holds `type`. An odd width, such as i4, gets the next larger one."""
    if type is bf16:
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype
    if isinstance(type, FloatType):
        return np.dtype(f"float{type.width}")
    return np.dtype(bool if type is i1 else f"int{max(8, 1 << (type.width - 1).bit_length())}")


def strides_of(array: Array) -> tuple[int, ...]:
    """In elements. NumPy's strides mean nothing where a size is 0 or 1, so those are row-major."""
    plain = Strided.row_major(array.shape).strides
    return tuple(
        (default or 0) if size <= 1 or not array.size else stride // array.itemsize
        for size, stride, default in zip(array.shape, array.strides, plain, strict=True)
    )


@dataclass(frozen=True)
class Parameter:
    function: str
    name: str
    type: Type
    location: Location
    noalias: bool = False
    read_only: bool = False  # a memref that was a tensor before bufferization

    @property
    def is_value(self) -> bool:
        """Whether the function gets just the elements, so that a copy of the array will do."""
        return self.read_only or not isinstance(self.type, MemRefType)

    def error(self, problem: str, help: str = "") -> ArgumentError:
        message = f"{self.name} of @{self.function} is {self.type}, but {problem}"
        return ArgumentError(message, self.location.narrowed_to(self.name), help=help)

    def convert(self, given: Any, vscale: int = 1) -> Any:
        """A Python number for a scalar, and otherwise an array: for a memref, the caller's own."""
        type = self.type
        if isinstance(type, ScalarType):
            return self._scalar(given, type)
        if not isinstance(type, MemRefType | TensorType | VectorType):
            raise self.error("no Python value has that type")
        dtype = dtype_of(type.element)
        if not isinstance(given, np.ndarray) or isinstance(given, np.ma.MaskedArray):
            advice = f"pass np.array(..., dtype=np.{dtype})"
            raise self.error(
                f"the argument is a {given.__class__.__name__}, not a plain array", advice
            )
        if type.element.width not in (1, 8, 16, 32, 64):
            raise self.error(f"NumPy has no arrays of {type.element}")
        if given.dtype != dtype:
            raise self.error(
                f"the array's dtype is {given.dtype}", f"convert it with .astype('{dtype}')"
            )
        shape = type.shape_at(vscale) if isinstance(type, VectorType) else type.shape
        if type.ranked and not sizes_agree(given.shape, shape):
            raise self.error(f"the array's shape is {given.shape}")
        if self.is_value:
            given = given if given.flags.c_contiguous and given.flags.aligned else given.copy("C")
        if isinstance(type, MemRefType):
            self._check_layout(given, type)
        return given

    def _scalar(self, given: Any, type: ScalarType) -> Any:
        is_numpy_scalar = isinstance(given, np.generic | np.ndarray) and given.ndim == 0
        number = given.item() if is_numpy_scalar else given
        if not isinstance(number, int | float):
            raise self.error(f"the argument is a {given.__class__.__name__}, not a number")
        if isinstance(type, FloatType):
            return numbers.round_to(type, number)
        if not isinstance(number, int):
            raise self.error(f"the argument {number} is a float", "pass an int")
        if not -(2 ** (type.width - 1)) <= number < 2 ** (type.width - (type.name == "index")):
            raise self.error("the argument does not fit in it")
        return numbers.normalizer(type)(int(number))

    def _check_layout(self, array: Array, type: MemRefType) -> None:
        advice = "pass np.ascontiguousarray(x), which is a copy"
        if not array.flags.aligned or any(stride % array.itemsize for stride in array.strides):
            raise self.error("the array's elements are not aligned in memory", advice)
        if type.ranked and array.size:
            wanted = (type.strided if type.layout else Strided.row_major(array.shape)).strides
            found = strides_of(array)
            if any(
                w not in (None, f) and n > 1
                for w, f, n in zip(wanted, found, array.shape, strict=True)
            ):
                any_strides = Strided((None,) * type.rank, None)
                advice += f", or give the memref the layout\n{any_strides}"
                raise self.error(f"the array's strides are [{commas(found)}] elements", advice)


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    results: tuple[Type, ...]
    location: Location

    @staticmethod
    def of(function: Func) -> Signature:
        name, where = function.sym_name, function.location
        parameters = tuple(
            Parameter(
                name,
                f"%{value.name or f'arg{at}'}",
                value.type,
                where,
                function.is_noalias(at),
                function.is_read_only(at),
            )
            for at, value in enumerate(function.arguments)
        )
        return Signature(name, parameters, function.function_type.results, where)

    def __str__(self) -> str:
        inputs = tuple(parameter.type for parameter in self.parameters)
        return f"@{self.name}: {FunctionType(inputs, self.results)}"

    def convert(self, given: Sequence[Any], vscale: int = 1) -> list[Any]:
        if len(given) != len(self.parameters):
            takes = commas(f"{parameter.name}: {parameter.type}" for parameter in self.parameters)
            message = f"@{self.name} takes {count(len(self.parameters), 'argument')} ({takes})"
            raise ArgumentError(f"{message}, but got {len(given)}", self.location)
        values = [p.convert(value, vscale) for p, value in zip(self.parameters, given, strict=True)]
        for kept, changing in self.value_and_memref_pairs:
            if np.may_share_memory(values[kept], values[changing]):
                values[kept] = values[kept].copy()  # A store to the memref must not reach it.
        return values

    @cached_property
    def value_and_memref_pairs(self) -> list[tuple[int, int]]:
        arrays = [
            (at, p) for at, p in enumerate(self.parameters) if not isinstance(p.type, ScalarType)
        ]
        return [(a, b) for a, p in arrays if p.is_value for b, q in arrays if not q.is_value]

    @cached_property
    def noalias_pairs(self) -> list[tuple[int, int]]:
        """The positions of each marked memref, and of each other memref."""
        memrefs = [(at, p) for at, p in enumerate(self.parameters) if not p.is_value]
        return [(a, b) for a, p in memrefs if p.noalias for b, _ in memrefs if a != b]

    def check_noalias(self, given: Sequence[Any]) -> None:
        for a, b in self.noalias_pairs:
            if np.shares_memory(given[a], given[b]):
                marked, other = self.parameters[a], self.parameters[b]
                problem = f"its array overlaps that of {other.name}, which llvm.noalias rules out"
                raise marked.error(problem, "pass a copy of one of them")


def as_python_result(results: Sequence[Any]) -> Any:
    """None for no results, the value for one, and a tuple for several."""
    return tuple(results) if len(results) > 1 else results[0] if results else None
