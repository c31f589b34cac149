"""ssalab: a readable MLIR compiler, behind a course on SSA, reductions and scalable vectors."""

from importlib import import_module
from typing import Any

from ssalab.dialects.arith import constant_value
from ssalab.dialects.builder import Builder, memref
from ssalab.dialects.builtin import Module, parse
from ssalab.ir.diagnostics import (
    ArgumentError,
    Error,
    ParseError,
    PassError,
    RunError,
    UnsupportedError,
    VerifyError,
)
from ssalab.ir.types import bf16, f16, f32, f64, i1, i8, i16, i32, i64, index
from ssalab.passes.pipeline import transform
from ssalab.passes.rewrite import Rewriter, pattern

# These are imported on first use, so that `import ssalab` loads no NumPy, LLVM or Jupyter.
_LAZY = {
    "interpret": "engines.interpreter",
    "jit": "engines.jit",
    "sve": "engines.sve",
    "check": "grading",
    "Exercise": "grading",
}

__all__ = [
    "ArgumentError",
    "Builder",
    "Error",
    "Module",
    "ParseError",
    "PassError",
    "Rewriter",
    "RunError",
    "UnsupportedError",
    "VerifyError",
    "bf16",
    "constant_value",
    "f16",
    "f32",
    "f64",
    "i1",
    "i8",
    "i16",
    "i32",
    "i64",
    "index",
    "memref",
    "parse",
    "pattern",
    "transform",
]
__all__ += list(_LAZY)


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module(f"ssalab.{_LAZY.get(name, 'views')}"), name)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext ssalab` calls."""
    import_module("ssalab.views.magic").register(shell)
