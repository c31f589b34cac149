"""The types of values.

Every type has a `shape` and an `element` type, so that code can treat them alike: a scalar has
the shape () and is its own element. `None` in a shape is a size known only at run time (`?`).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssalab.ir.affine import ONE, AffineMap, Binary, Dim, Symbol
from ssalab.ir.diagnostics import commas

Shape = tuple[int | None, ...]


class Type:
    shape: Shape
    element: ScalarType
    ranked = True

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return self.ranked and None not in self.shape

    @property
    def static_shape(self) -> tuple[int, ...]:
        assert self.is_static, f"{self} has sizes that are known only at run time"
        return tuple(size for size in self.shape if size is not None)

    def with_element(self, element: ScalarType) -> Type:
        """The same container, holding something else."""
        return replace(self, element=element)  # type: ignore[type-var]

    def __repr__(self) -> str:
        return self.__str__() if type(self).__str__ is not object.__str__ else type(self).__name__


class ScalarType(Type):
    """There is one object for each scalar type, so `is` compares them."""

    def __init__(self, name: str, width: int) -> None:
        self.name, self.width = name, width
        self.shape, self.element = (), self

    def with_element(self, element: ScalarType) -> Type:
        return element

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return scalar_type, (self.name,)


class IntegerType(ScalarType):
    """Bits without a sign: each operation decides how to read them. `index` is one of these."""


class FloatType(ScalarType):
    def __init__(self, name: str, width: int, precision: int) -> None:
        super().__init__(name, width)
        self.precision = precision  # significant bits, with the leading one that is not stored
        self.max_exponent: int = 2 ** (width - precision - 1) - 1


INTEGERS = {width: IntegerType(f"i{width}", width) for width in range(1, 65)}
i1, i8, i16, i32, i64 = (INTEGERS[width] for width in (1, 8, 16, 32, 64))
index = IntegerType("index", 64)
f16 = FloatType("f16", 16, 11)
bf16 = FloatType("bf16", 16, 8)
f32 = FloatType("f32", 32, 24)
f64 = FloatType("f64", 64, 53)
SCALARS: dict[str, ScalarType] = {
    scalar.name: scalar for scalar in (*INTEGERS.values(), index, f16, bf16, f32, f64)
}


def scalar_type(name: str) -> ScalarType:
    return SCALARS[name]


def size_text(size: int | None) -> str:
    return "?" if size is None else str(size)


def _shape_text(type: Type) -> str:
    sizes = map(size_text, type.shape) if type.ranked else ["*"]
    return "x".join([*sizes, type.element.name])


@dataclass(frozen=True, repr=False)
class Strided:
    """Element [i, j] is at position offset + i * strides[0] + j * strides[1] of its buffer."""

    strides: Shape
    offset: int | None = 0

    @staticmethod
    def row_major(shape: Shape) -> Strided:
        tails = [shape[axis + 1 :] for axis in range(len(shape))]
        return Strided(tuple(known_product(tail) for tail in tails))

    @staticmethod
    def from_map(layout: AffineMap) -> Strided | None:
        """The strides that an older, affine-map layout spells, if it is strided at all."""
        if len(layout.results) != 1:
            return None
        strides: list[int | None] = [0] * layout.dims
        terms = layout.results[0].linear_terms()
        offset: int | None = terms.pop(ONE, 0)
        for term, factor in terms.items():
            match term:
                case Dim(axis):
                    strides[axis] = None if strides[axis] is None else factor
                case Binary("*", Dim(axis), Symbol()) | Binary("*", Symbol(), Dim(axis)):
                    strides[axis] = None
                case Symbol():
                    offset = None
                case _:
                    return None
        return Strided(tuple(strides), offset)

    def __str__(self) -> str:
        offset = "" if self.offset == 0 else f", offset: {size_text(self.offset)}"
        return f"strided<[{commas(map(size_text, self.strides))}]{offset}>"


@dataclass(frozen=True, repr=False)
class MemRefType(Type):
    """A reference to memory, which operations load from and store to."""

    shape: Shape
    element: ScalarType
    layout: Strided | AffineMap | None = None  # None is row-major, without gaps
    space: str = ""  # the memory space as it is written, such as #gpu.address_space<workgroup>
    ranked: bool = True

    @property
    def strided(self) -> Strided:
        if isinstance(self.layout, AffineMap):
            strided = Strided.from_map(self.layout)
            assert strided is not None, "the parser lets only strided maps through"
            return strided
        return self.layout or Strided.row_major(self.shape)

    def __str__(self) -> str:
        return f"memref<{commas(filter(None, [_shape_text(self), self.layout, self.space]))}>"


@dataclass(frozen=True, repr=False)
class TensorType(Type):
    """An array that is a value: it has no address, and never changes."""

    shape: Shape
    element: ScalarType
    ranked: bool = True

    def __str__(self) -> str:
        return f"tensor<{_shape_text(self)}>"


@dataclass(frozen=True, repr=False)
class VectorType(Type):
    """Lanes in registers. A scalable dimension, written [4], has 4 * vscale lanes."""

    shape: tuple[int, ...]
    element: ScalarType
    scalable: tuple[bool, ...] = ()  # one flag for each dimension; left out, all are fixed

    def __post_init__(self) -> None:
        object.__setattr__(self, "scalable", self.scalable or (False,) * len(self.shape))

    def shape_at(self, vscale: int) -> tuple[int, ...]:
        pairs = zip(self.shape, self.scalable, strict=True)
        return tuple(size * vscale if scalable else size for size, scalable in pairs)

    def __str__(self) -> str:
        pairs = zip(self.shape, self.scalable, strict=True)
        sizes = [f"[{size}]" if scalable else str(size) for size, scalable in pairs]
        return f"vector<{'x'.join([*sizes, self.element.name])}>"


class OpaqueType(Type):
    """A type that is neither a number nor a container of numbers."""

    shape = ()
    element = ScalarType("nothing", 0)

    def with_element(self, element: ScalarType) -> Type:
        return element


@dataclass(frozen=True, repr=False)
class FunctionType(OpaqueType):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({commas(self.inputs)}) -> {results_text(self.results)}"


# The type of a value that the parser has seen used, but not yet defined.
NOT_YET_KNOWN = OpaqueType()


def results_text(types: Sequence[Type]) -> str:
    is_plain = len(types) == 1 and not isinstance(types[0], FunctionType)
    return str(types[0]) if is_plain else f"({commas(types)})"


def known_product(sizes: Shape) -> int | None:
    return None if None in sizes else math.prod(size for size in sizes if size is not None)


def sizes_agree(first: Sequence[int | None], second: Sequence[int | None]) -> bool:
    """Whether two shapes can be the same at run time."""
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def shapes_agree(first: Type, second: Type) -> bool:
    return not (first.ranked and second.ranked) or sizes_agree(first.shape, second.shape)
