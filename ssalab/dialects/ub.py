"""The ub dialect: a value that stands for "anything at all"."""

from __future__ import annotations

from typing import Any

from ssalab.dialects.base import Meaning, PureOp
from ssalab.dialects.faults import Poison
from ssalab.dialects.machine import Machine
from ssalab.dialects.properties import Instance
from ssalab.ir.attributes import DialectAttribute
from ssalab.ir.types import TensorType, VectorType


class PoisonOp(PureOp):
    names = ("ub.poison",)
    value = Instance(DialectAttribute, "#ub.poison", default=DialectAttribute("ub.poison"))
    syntax = "attr-dict : type($result)"

    def meaning(self, machine: Machine) -> Meaning:
        poison, type = Poison(self, "a poison value"), self.result.type

        def run() -> Any:
            if isinstance(type, VectorType):
                return machine.new_array(type.shape_at(machine.vscale), poison)
            if isinstance(type, TensorType) and type.is_static:
                return machine.new_array(type.static_shape, poison)
            return poison

        return run
