"""The threads that run the shares of a parallel loop. Machine code runs without Python's lock."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from ssalab.engines.jit import bridge, stack
from ssalab.engines.native.services import Runtime

Start = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)

_waiting: SimpleQueue[Callable[[], None]] = SimpleQueue()
_workers: list[threading.Thread] = []


def _work() -> None:
    while True:
        _waiting.get()()


def _hire(count: int) -> None:
    _workers[:] = [worker for worker in _workers if worker.is_alive()]  # None survives a fork.
    with suppress(RuntimeError):  # If the system has no more threads, fewer do the same shares.
        while len(_workers) < count:
            _workers.append(stack.start_roomy_thread(_work))


def run_shares(runtime: Runtime, address: int, context: int, shares: int) -> None:
    """Call the machine code at `address` for each share, and return once no thread is in it.

    Each share goes to the first thread that claims it, this one included. So a short loop does not
    wait for a worker to wake, and a loop within a share cannot wait for workers that are all busy.
    """
    code, owners = Start(address), dict[int, int]()
    finished = [threading.Event() for _ in range(shares)]

    def run(share: int) -> None:
        if owners.setdefault(share, threading.get_ident()) == threading.get_ident():
            if runtime.error is None and not finished[share].is_set():
                bridge.run_here(runtime, code, context, share)
            finished[share].set()

    while True:
        try:
            _hire(shares - 1)
            for share in range(1, shares):
                _waiting.put(partial(run, share))
            for share in range(shares):
                run(share)
            for event in finished:
                stack.wait_for(event, runtime)
            return
        except BaseException as interrupt:  # Go round again: the others still use the context.
            runtime.error = interrupt
