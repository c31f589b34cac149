"""Differential testing: every way of running a program must give what the interpreter gives."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from ssalab.dialects.builtin import Module
from ssalab.engines.jit import jit
from ssalab.grading.programs.outcome import Outcome
from ssalab.grading.programs.program import ENTRY, RandomProgram
from ssalab.grading.programs.strategies import TOPICS
from ssalab.ir.diagnostics import Error
from ssalab.passes.pipeline import transform


@dataclass
class Verdict:
    problem: str | None = None
    modules: list[Module] = field(default_factory=list)  # before and after, for mlir-opt to read
    native_runs: int = 0


def random_pipeline(program: RandomProgram, chance: random.Random) -> str:
    """One to four stages, in any order: a pass must cope with coming too early."""
    stages: list[str] = [stage for topic in TOPICS.values() for stage in topic.STAGES]
    if not program.has_floats:
        stages += [stage for topic in TOPICS.values() for stage in topic.REORDERING_STAGES]
    return ",".join(chance.choices(stages, k=chance.randint(1, 4)))


def cross_check(program: RandomProgram, chance: random.Random) -> Verdict:
    """Compare the JIT at O0 and O2, and a random pipeline, with the interpreter."""
    verdict, vscale = Verdict(), chance.choice((1, 2, 3))
    pipeline, doing = random_pipeline(program, chance), "the interpreter"
    try:
        module = program.module
        expected = program.interpreted(module, vscale)
        doing = pipeline
        changed = transform(module, pipeline)
        verdict.modules = [module, changed]
        runs = [(pipeline, changed, None), ("no pass", module, 0), ("no pass", module, 2)]
        runs += [(pipeline, changed, chance.choice((0, 2)))] if chance.random() < 0.25 else []
        for passes, subject, level in runs:
            doing = f"{passes}, " + ("interpreted" if level is None else f"at O{level}")
            if level is None:
                found = program.interpreted(subject, vscale)
            elif runs_natively(subject):
                found = natively(program, subject, level, vscale)
                verdict.native_runs += 1
            else:
                continue
            if difference := expected.difference(found, program.inexact):
                verdict.problem = f"{doing}, vscale {vscale}: {difference}"
                break
    except Error as error:
        verdict.problem = f"{doing}, vscale {vscale}: {error}"
    return verdict


def runs_natively(module: Module) -> bool:
    return not any(op.name == "gpu.launch" for op in module.walk())


def natively(program: RandomProgram, module: Module, opt_level: int, vscale: int = 1) -> Outcome:
    return Outcome.of(jit(module, opt_level=opt_level, vscale=vscale)[ENTRY], program.arguments)
