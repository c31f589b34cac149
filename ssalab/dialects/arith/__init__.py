"""The arith dialect: constants, arithmetic, comparisons and conversions."""

from ssalab.dialects.arith.casts import Cast
from ssalab.dialects.arith.comparisons import CmpF, CmpI, Select
from ssalab.dialects.arith.constant import Constant, constant_value
from ssalab.dialects.arith.floats import FloatBinary, NegF
from ssalab.dialects.arith.integers import IntegerBinary

__all__ = [
    "Cast",
    "CmpF",
    "CmpI",
    "Constant",
    "FloatBinary",
    "IntegerBinary",
    "NegF",
    "Select",
    "constant_value",
]
