"""The operations, grouped by dialect. Importing a dialect makes its operations known."""

from ssalab.dialects import (
    affine,
    arith,
    bufferization,
    builtin,
    cf,
    func,
    gpu,
    linalg,
    llvm,
    math,
    memref,
    scf,
    shape,
    tensor,
    ub,
    vector,
)

__all__ = [
    "affine",
    "arith",
    "bufferization",
    "builtin",
    "cf",
    "func",
    "gpu",
    "linalg",
    "llvm",
    "math",
    "memref",
    "scf",
    "shape",
    "tensor",
    "ub",
    "vector",
]
