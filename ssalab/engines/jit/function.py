"""A loaded program, and its functions as Python callables."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Sequence
from typing import Any

from ssalab.engines.jit import bridge, compiler, shortcut, stack
from ssalab.engines.native.calls import Call
from ssalab.engines.native.executable import Entry, Executable
from ssalab.engines.native.memory import HostMemory
from ssalab.engines.native.services import Runtime
from ssalab.ir.diagnostics import RunError, UnsupportedError
from ssalab.ir.types import FunctionType
from ssalab.passes.convert_to_llvm.symbols import RUNTIME

EntryPoint = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # Other Python threads run meanwhile.
CALLS_BEFORE_SHORTCUT = 3  # Compiling one takes a few milliseconds, which one call never repays.


class Loaded:
    """Machine code in this process, with what the functions of one module share."""

    def __init__(
        self, executable: Executable, opt_level: int, checked: bool, recurses: bool, vscale: int
    ) -> None:
        self.executable, self.checked, self.vscale = executable, checked, vscale
        self.stack_bytes = stack.ROOMY - stack.FOR_PYTHON - 2 * executable.stack_bytes
        if self.stack_bytes < 0:
            raise UnsupportedError(
                f"this program may need more than the limit of {stack.ROOMY // 2:,} bytes of stack",
                help="use memref.alloc for large buffers, and smaller vectors",
            )
        self.needs_room = recurses or executable.stack_bytes > stack.SAFE_ANYWHERE
        # Every checked loop has a poll in it, so LLVM would try to vectorise it in vain.
        code = compiler.object_file(executable.text, opt_level, tune_loops=not checked)
        exports = [entry.symbol for entry in executable.entries.values()]
        self.library = compiler.link(code, exports, bridge.imports_of(code))
        self.runtime = Runtime(HostMemory(), executable.sites)
        # The runtime and the module's variables serve one call at a time.
        self.turn, self.is_running = threading.RLock(), False


def _decline(*arguments: Any) -> Any:
    return NotImplemented


class NativeFunction:
    def __init__(self, loaded: Loaded, entry: Entry) -> None:
        self.loaded, self.entry, self.signature = loaded, entry, entry.signature
        self.address: int = loaded.library[entry.symbol]
        self.code = EntryPoint(self.address)
        self.frame: Any = (ctypes.c_int64 * entry.words)()
        self.slow_calls = 0
        self.shortcut: Callable[..., Any] = _decline
        self.direct: Callable[..., Any] | None = (
            None  # the same, if it needs nothing of the runtime
        )

    def __call__(self, *arguments: Any) -> Any:
        if self.direct and (result := self.direct(*arguments)) is not NotImplemented:
            return result
        loaded, runtime = self.loaded, self.loaded.runtime
        with loaded.turn:
            if loaded.is_running:
                raise RunError("this program is running already", self.signature.location)
            try:
                loaded.is_running = True
                result = bridge.run_here(runtime, self.shortcut, *arguments)
                if result is NotImplemented and runtime.error is None:
                    result = self._call_through_python(arguments)
                if runtime.error is not None:
                    raise runtime.error.with_traceback(None)
                return result
            finally:
                loaded.is_running = False
                if runtime.charges or runtime.error:
                    runtime.finish()

    def _call_through_python(self, arguments: Sequence[Any]) -> Any:
        loaded, runtime, frame = self.loaded, self.loaded.runtime, self.frame
        call = Call(self.entry, runtime, loaded.checked, loaded.vscale)
        frame[:] = call.words(arguments, loaded.stack_bytes)
        self.slow_calls += 1
        if loaded.needs_room:
            stack.on_roomy_stack(runtime, lambda: bridge.run_here(runtime, self.code, frame))
        else:
            if self.slow_calls == CALLS_BEFORE_SHORTCUT and shortcut.has_shortcut(self.entry):
                self.shortcut = shortcut.make_shortcut(
                    self.entry, self.address, runtime.lasting_owner
                )
                if loaded.executable.imports.isdisjoint(RUNTIME):
                    self.direct = self.shortcut
            bridge.run_here(runtime, self.code, frame)
        return None if runtime.error else call.result(frame[:])

    def __repr__(self) -> str:
        inputs = tuple(parameter.type for parameter in self.signature.parameters)
        return f"<compiled @{self.signature.name}: {FunctionType(inputs, self.signature.results)}>"
