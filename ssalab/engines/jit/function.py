"""A loaded program, and its functions as Python callables."""

from __future__ import annotations

import ctypes
import threading
from typing import Any

from ssalab.engines.jit import bridge, compiler, stack
from ssalab.engines.native.calls import Call
from ssalab.engines.native.executable import Entry, Executable
from ssalab.engines.native.memory import HostMemory
from ssalab.engines.native.services import Runtime
from ssalab.ir.diagnostics import RunError, UnsupportedError
from ssalab.ir.types import FunctionType

EntryPoint = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # Other Python threads run meanwhile.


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
        self.turn, self.is_running = (
            threading.RLock(),
            False,
        )  # Its globals serve one call at a time.


class NativeFunction:
    def __init__(self, loaded: Loaded, entry: Entry) -> None:
        self.loaded, self.entry, self.signature = loaded, entry, entry.signature
        self.code = EntryPoint(loaded.library[entry.symbol])
        self.frame = (ctypes.c_int64 * entry.words)()

    def __call__(self, *arguments: Any) -> Any:
        loaded, runtime, frame = self.loaded, self.loaded.runtime, self.frame
        with loaded.turn:
            if loaded.is_running:
                raise RunError("this program is running already", self.signature.location)
            call = Call(self.entry, runtime, loaded.checked, loaded.vscale)
            try:
                loaded.is_running, runtime.error = True, None
                frame[:] = call.words(arguments, loaded.stack_bytes)
                if loaded.needs_room:
                    stack.on_roomy_stack(
                        runtime, lambda: bridge.run_here(runtime, self.code, frame)
                    )
                else:
                    bridge.run_here(runtime, self.code, frame)
                if runtime.error is not None:
                    raise runtime.error.with_traceback(None)
                return call.result(frame[:])
            finally:
                loaded.is_running, runtime.error = False, None
                runtime.finish()

    def __repr__(self) -> str:
        inputs = tuple(parameter.type for parameter in self.signature.parameters)
        return f"<compiled @{self.signature.name}: {FunctionType(inputs, self.signature.results)}>"
