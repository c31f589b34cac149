"""The table of passes, and the one driver that runs them.

A pass is the function `run(module, remarks, *, option=default)` in the file that has its name. It
changes the module in place. The driver gives it a copy, and verifies what it leaves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module

from ssalab.dialects.builtin import Module
from ssalab.ir.collector import collector_paused
from ssalab.ir.diagnostics import ArgumentError, PassError, VerifyError
from ssalab.ir.verifier import verify
from ssalab.passes import pipeline_text
from ssalab.passes.remarks import Remarks
from ssalab.passes.rewrite import Pattern, apply_patterns

PASSES = {
    # Clean-up
    "canonicalize": "fold constants, simplify, and erase what is dead",
    "cse": "compute each repeated expression once",
    "loop-invariant-code-motion": "move what does not change out of its loop",
    "affine-loop-unroll": "repeat a loop's body, to make fewer trips",
    "promote-accumulators": "turn a memory cell that a loop updates into iter_args",
    "mem2reg": "turn one-element stack memory into values and block arguments",
    # Tensors
    "convert-shape-to-std": "turn shape operations into tensor.generate and loops",
    "lower-tensor-generate": "turn tensor.generate into an scf.for nest",
    "linalg-generalize-named-ops": "turn named linalg operations into linalg.generic",
    "linalg-fuse-elementwise-ops": "merge an element-wise linalg.generic into its user",
    "one-shot-bufferize": "give each tensor memory, copying only where that is needed",
    "free-buffers": "free what bufferization allocated",
    "convert-linalg-to-loops": "turn linalg on memrefs into scf.for nests",
    "convert-linalg-to-affine-loops": "turn linalg on memrefs into affine.for nests",
    # Parallel loops
    "affine-parallelize": "turn affine.for into affine.parallel where trips are independent",
    "scf-parallel-loop-tiling": "split a parallel loop into a loop over tiles and one within",
    "gpu-map-parallel-loops": "choose the parallel loops that become blocks and threads",
    "convert-parallel-loops-to-gpu": "turn those loops into gpu.launch",
    "lower-all-reduce": "turn gpu.all_reduce into shuffles, workgroup memory and barriers",
    # Vectors
    "vectorize-loops": "make a loop work on several elements in each trip",
    "lower-vector-mask": "move the mask of vector.mask into the operation inside it",
    "lower-vector-multi-reduction": "turn vector.multi_reduction into simpler operations",
    "convert-vector-to-scf": "turn n-D transfers into loops over 1-D ones",
    "lower-vector-rank": "turn n-D vectors into 1-D vectors",
    # Lowering
    "lower-affine": "turn affine operations into scf, memref and arith",
    "insert-checks": "give each possible fault a visible test",
    "convert-scf-to-cf": "turn regions into blocks and branches",
    "convert-to-llvm": "turn everything into the llvm dialect",
}

# A stage is pipeline text, a pattern, or a function that changes the module that it is given.
Stage = str | Pattern | Callable[[Module], object]
Pipeline = Stage | Sequence[Stage]


@dataclass(frozen=True)
class Pass:
    """One pass, with its options filled in."""

    name: str
    run: Callable[[Module, Remarks], object]


def pass_function(name: str) -> Callable[..., object]:
    function: Callable[..., object] = import_module(f"ssalab.passes.{name.replace('-', '_')}").run
    return function


def passes_of(pipeline: Pipeline) -> list[Pass]:
    if isinstance(pipeline, str):
        written = pipeline_text.parse(pipeline, PASSES)
        runs = [item.bound_to(pass_function(item.name)) for item in written]
        return [Pass(str(w), collector_paused()(run)) for w, run in zip(written, runs, strict=True)]
    if isinstance(pipeline, Pattern):
        return [Pass(pipeline.name, lambda m, remarks: apply_patterns(m, [pipeline], remarks))]
    if isinstance(pipeline, Sequence):
        return [item for stage in pipeline for item in passes_of(stage)]
    if not callable(pipeline):
        raise ArgumentError(f"a pipeline is text, a pattern or a function, not {pipeline!r:.60}")
    return [Pass(getattr(pipeline, "__name__", "a pass"), lambda m, _: pipeline(m))]


def require_module(module: object) -> None:
    if not isinstance(module, Module):
        advice = "make one with ssalab.parse(text), or use a builder's .module"
        raise ArgumentError(f"expected a module, not a {type(module).__name__}", help=advice)


def run_in_place(module: Module, item: Pass) -> None:
    remarks = Remarks(item.name.partition("{")[0])
    item.run(module, remarks)
    module.passes += (item.name,)
    module.remarks += tuple(remarks.found.values())
    try:
        verify(module)
    except VerifyError as error:
        problem = error.diagnostic
        message = f"{item.name} left the program invalid: {problem.message}"
        raise PassError(message, problem.location, problem.note, problem.help) from None


def transform(module: Module, pipeline: Pipeline) -> Module:
    """A new module: `module` after each pass of `pipeline`. Its `.remarks` are the passes'."""
    require_module(module)
    passes, result = passes_of(pipeline), module.clone()
    for item in passes:
        run_in_place(result, item)
    return result


def snapshots(module: Module, pipeline: Pipeline) -> Iterator[tuple[str, Module]]:
    """Each pass's name, and the module after it, which has that pass's remarks."""
    require_module(module)
    for item in passes_of(pipeline):
        module = module.clone()
        run_in_place(module, item)
        yield item.name, module
