"""Random programs are worth something only if they catch a wrong pass. So each pass gets a bug.

Some bugs are wrong decisions, planted by replacing one of the pass's own functions. The others are
slips in the code that the pass writes. Those touch only what the pass itself made, so they are
caught only if the generator gives that pass work, and lets the result be seen.
"""

from importlib import import_module

import pytest

import ssalab
from ssalab.dialects import arith, memref
from ssalab.grading.programs import program_from_seed
from ssalab.grading.programs.agreement import natively
from ssalab.ir.attributes import Number
from ssalab.ir.types import IntegerType
from ssalab.passes import pipeline
from ssalab.passes.canonicalize import arithmetic

ATTEMPTS = 400


def decision(path, name, wrong):
    """A bug that replaces the function `name` in passes/`path`."""

    def plant(patch, pass_name):
        owner = import_module(f"ssalab.passes.{path}")
        *classes, attribute = name.split(".")
        patch.setattr(getattr(owner, classes[0]) if classes else owner, attribute, wrong)

    return plant


def slip(spoil):
    """A bug that calls `spoil` on each operation that the pass makes."""

    def plant(patch, pass_name):
        right = pipeline.pass_function(pass_name)

        def run(module, remarks, **options):
            old = set(module.walk())
            right(module, remarks, **options)
            for op in module.walk():
                if op not in old:
                    spoil(op)

        run.__kwdefaults__, run.__wrapped__ = right.__kwdefaults__, right
        run.__annotations__ = right.__annotations__
        patch.setattr(import_module(right.__module__), "run", run)

    return plant


def renamed(old, new):
    def spoil(op):
        op.name = new if op.name == old else op.name

    return slip(spoil)


def predicate(name, old, new):
    def spoil(op):
        if op.name == name and op.predicate == old:
            op.predicate = new

    return slip(spoil)


@slip
def starts_at_one(op):
    is_integer = isinstance(op, arith.Constant) and isinstance(op.result.type, IntegerType)
    if is_integer and op.value.bits == 0:
        op.value = Number.of(1, op.result.type)


@slip
def skips_the_first_trip(op):
    if op.name == "affine.for":
        op.lower_map = type(op.lower_map).constant(1)
    elif op.name == "scf.for":
        op.set_operand(0, op.step)


@slip
def yields_its_first_argument(op):
    if op.name == "linalg.generic":
        first, exit = op.body.arguments[0], op.body.terminator
        if first.type is exit.operands[0].type:
            exit.set_operand(0, first)


@slip
def forgets_to_copy(op):
    if isinstance(op, memref.Copy):
        op.erase()


@slip
def frees_too_early(op):
    if isinstance(op, memref.Dealloc) and isinstance(source := op.memref.op, memref.Alloc):
        source.block.insert(op, source.next)


@slip
def forgets_the_barrier(op):
    if op.name == "gpu.barrier":
        op.erase()


@slip
def swaps_the_choices(op):
    if isinstance(op, arith.Select):
        op.set_operands([op.condition, op.if_false, op.if_true])


def adds_zero_away(patch, pass_name):
    patch.setitem(arithmetic.NEUTRAL, "arith.addf", 0.0)


def moves_the_lower_bound(patch, pass_name):
    """The pass only adds marks, which cannot change a result, so this bug is a stray edit."""
    module = import_module("ssalab.passes.gpu_map_parallel_loops")
    right = module.run

    def run(program, remarks):
        right(program, remarks)
        for op in program.walk():
            if "mapping" in op.attributes:
                op.set_operand(0, op.steps[0])

    patch.setattr(module, "run", run)


def ignores_attributes(op):
    return op.name, op.operands, tuple(value.type for value in op.results)


TILED = "lower-affine,scf-parallel-loop-tiling{parallel-loop-tile-sizes=2}"
ON_GPU = "lower-affine,gpu-map-parallel-loops,convert-parallel-loops-to-gpu"
BUFFERS = "convert-shape-to-std,one-shot-bufferize"
LOWERED = "lower-affine,convert-scf-to-cf"
NO_ALIASING = decision("alias", "overlap", lambda a, b: a == b)
NEVER_A_RISK = decision("promote_accumulators.safety", "Safety.risk", lambda *_: "")
ALL_IS_SAFE = decision("loop_invariant_code_motion", "is_speculatable", lambda op: not op.regions and not op.effects())
NO_OVERFLOW = decision("convert_scf_to_cf.sequential", "may_overflow", lambda op: False)
ALL_INDEPENDENT = decision("vectorize_loops", "require_independent_trips", lambda *_: None)

# The pass, its bug, the topic and operations to ask for, and the pipeline if it is not just the pass.
BUGS = [
    ("canonicalize", adds_zero_away, "scalar", "arith.addf", ""),
    ("cse", decision("cse", "expression", ignores_attributes), "scalar", "", ""),
    ("loop-invariant-code-motion", ALL_IS_SAFE, "scalar", "scf.for arith.divsi", ""),
    ("affine-loop-unroll", decision("affine_loop_unroll", "_split_off_remainder", lambda *_: None), "scalar", "affine.for", ""),
    ("promote-accumulators", NO_ALIASING, "scalar", "memref.store memref.load", ""),
    ("promote-accumulators", NEVER_A_RISK, "scalar", "memref.store", ""),
    ("mem2reg", decision("mem2reg", "DominatorTree.frontiers", lambda tree: {}), "scalar", "memref.alloca", f"{LOWERED},mem2reg"),
    ("convert-shape-to-std", starts_at_one, "tensors", "shape", ""),
    ("lower-tensor-generate", skips_the_first_trip, "tensors", "tensor.generate", ""),
    ("linalg-generalize-named-ops", yields_its_first_argument, "tensors", "linalg", ""),
    ("linalg-fuse-elementwise-ops", yields_its_first_argument, "tensors", "linalg.generic", ""),
    ("one-shot-bufferize", forgets_to_copy, "tensors", "tensor.insert", ""),
    ("free-buffers", frees_too_early, "tensors", "tensor", f"{BUFFERS},free-buffers"),
    ("convert-linalg-to-loops", skips_the_first_trip, "tensors", "linalg", f"{BUFFERS},convert-linalg-to-loops"),
    ("convert-linalg-to-affine-loops", skips_the_first_trip, "tensors", "linalg", f"{BUFFERS},convert-linalg-to-affine-loops"),
    ("affine-parallelize", NO_ALIASING, "long loops", "affine.for", ""),
    ("scf-parallel-loop-tiling", starts_at_one, "parallel", "scf.parallel", TILED),
    ("gpu-map-parallel-loops", moves_the_lower_bound, "parallel", "scf.parallel", ON_GPU),
    ("convert-parallel-loops-to-gpu", predicate("arith.cmpi", "slt", "sle"), "parallel", "scf.parallel", ON_GPU),
    ("lower-all-reduce", forgets_the_barrier, "parallel", "scf.parallel", f"{ON_GPU},lower-all-reduce"),
    ("vectorize-loops", ALL_INDEPENDENT, "long loops", "scf.for", "vectorize-loops{width=4}"),
    ("lower-vector-mask", swaps_the_choices, "vectors", "vector", ""),
    ("lower-vector-multi-reduction", renamed("arith.addi", "arith.subi"), "vectors", "vector.multi_reduction", ""),
    ("convert-vector-to-scf", starts_at_one, "vectors", "vector.transfer_read", "lower-vector-mask,convert-vector-to-scf"),
    ("lower-vector-rank", swaps_the_choices, "vectors", "vector", ""),
    ("lower-affine", renamed("arith.floordivsi", "arith.divsi"), "scalar", "affine.apply", ""),
    ("insert-checks", predicate("arith.cmpi", "ult", "ugt"), "scalar", "memref.load", "lower-affine,insert-checks"),
    ("convert-scf-to-cf", NO_OVERFLOW, "scalar", "scf.for", LOWERED),
    ("convert-to-llvm", renamed("llvm.ashr", "llvm.lshr"), "scalar", "arith.shrsi", f"{LOWERED},convert-to-llvm"),
]  # fmt: skip


def complaint(program, passes):
    if not passes.endswith("convert-to-llvm"):
        return program.disagreement(passes)
    found = natively(program, ssalab.transform(program.module, passes), opt_level=0)
    return program.interpreted().difference(found, program.inexact)


def test_every_pass_has_a_bug_planted():
    assert {name for name, *_ in BUGS} == set(pipeline.PASSES)


@pytest.mark.parametrize(("name", "bug", "topic", "ops", "passes"), BUGS, ids=[b[0] for b in BUGS])
def test_the_bug_is_caught(name, bug, topic, ops, passes, monkeypatch):
    monkeypatch.setattr("ssalab.grading.programs.program.MOST_OPERATIONS", 100_000)
    options = {"topics": ["scalar", topic], "rich_in": ops.split(), "size": 4}
    programs = (program_from_seed(seed, **options) for seed in range(ATTEMPTS))
    with monkeypatch.context() as patch:
        bug(patch, name)
        witness = next((p for p in programs if complaint(p, passes or name)), None)
    assert witness is not None, f"{ATTEMPTS} programs did not show the bug"
    assert complaint(witness, passes or name) is None, "the program fails without the bug too"
