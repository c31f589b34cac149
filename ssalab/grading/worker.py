"""The process in which answers are judged, so that no answer can harm the notebook's kernel.

It is started as a new Python, and not through multiprocessing, which would run an unguarded
script a second time. Requests are pickles on its stdin; each reply is a line of JSON, and
an empty line says that another case has begun.

Steps and operations are counted inside, and stop most endless answers. The limits here catch
what counting cannot: one long call into C, a sleep, a crash, and memory.
"""

from __future__ import annotations

import atexit
import json
import linecache
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from queue import Empty, Queue
from typing import IO, Any

import psutil

from ssalab.grading import specs
from ssalab.grading.feedback import Feedback
from ssalab.grading.specification import Effort, Wrong
from ssalab.ir.diagnostics import ArgumentError, Error

CPU_SECONDS = 3.0  # on one case, so that a slow machine still has time for them all
ALL_CPU_SECONDS = 30.0
ASLEEP_SECONDS = 1.5
MEMORY_BYTES = 2**29
POLL_SECONDS = 0.02


@dataclass
class Request:
    name: str
    exercise: bytes | None  # None for one of the course's, which the worker finds by name
    answer: bytes
    seed: int
    # What the answer needs from its surroundings: its imports, and its cells' text for messages.
    path: list[str] = field(default_factory=lambda: list(sys.path))
    folder: str = field(default_factory=os.getcwd)
    cells: dict[str, Any] = field(
        default_factory=lambda: {
            name: entry
            for name, entry in linecache.cache.items()
            if len(entry) == 4 and entry[1] is None
        }
    )


class Worker:
    """The notebook's side. The process is kept for the next check, unless an answer harms it."""

    def __init__(self) -> None:
        self.child: subprocess.Popen[bytes] | None = None
        self.process: psutil.Process | None = None  # On Windows, `child` may be only a launcher.
        self.replies: Queue[bytes] = Queue()
        self.lock = threading.Lock()
        atexit.register(self.stop)

    def start(self) -> None:
        if self.child is not None and self.child.poll() is None:
            return
        self.stop()
        program = (
            f"import sys; sys.path[:] = {[str(entry) for entry in sys.path]!a}; "
            f"from {__name__} import serve; serve({os.getpid()})"
        )
        # A fixed hash seed gives sets the same order on every run, and so an answer the same mark.
        fixed = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
        self.child = subprocess.Popen(
            [sys.executable, "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | fixed,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.replies = Queue()
        threading.Thread(target=_relay, args=(self.child.stdout, self.replies), daemon=True).start()

    def stop(self) -> None:
        if self.child is not None:
            with suppress(psutil.Error):
                for process in psutil.Process(self.child.pid).children(recursive=True):
                    process.kill()
            self.child.kill()
            self.child.wait()
            with suppress(OSError):
                assert self.child.stdin is not None
                self.child.stdin.close()
        self.child = self.process = None

    def judge(self, request: Request) -> Feedback:
        """Raises `Wrong` if the answer takes the process down with it."""
        with self.lock:
            try:
                reply = self._exchange(request)
            except BaseException:  # An interrupt too: the reply would reach the wrong request.
                self.stop()
                raise
        if "error" in reply:
            raise ArgumentError(reply["error"], note=reply["note"], help=reply["help"])
        return Feedback.from_dict(reply)

    def _exchange(self, request: Request) -> Any:
        self.start()
        if self.process is None:
            if not (greeting := self.replies.get()):
                advice = f'see why with: {sys.executable} -c "import {__name__}, hypothesis"'
                raise Error("the process that checks answers did not start", help=advice)
            self.process = psutil.Process(int(greeting))
        assert self.child is not None and self.child.stdin is not None
        with suppress(OSError, psutil.Error):
            pickle.dump(request, self.child.stdin)
            self.child.stdin.flush()
            if reply := self._watch(self.process):
                return json.loads(reply)
        status = self.child.wait()
        raise Wrong(f"Your answer ended the Python process that ran it (exit status {status}).")

    def _watch(self, process: psutil.Process) -> bytes:
        """Wait for the reply. Time spent waiting for a busy machine's CPU counts for nothing."""
        start = case_start = latest = sum(process.cpu_times()[:2])
        idle_polls = 0
        while True:
            with suppress(Empty):
                if (line := self.replies.get(timeout=POLL_SECONDS)).strip() or not line:
                    return line
                case_start, idle_polls = latest, 0
            earlier, latest = latest, sum(process.cpu_times()[:2])
            is_idle = latest == earlier and not _is_waiting_for_machine(process)
            idle_polls = idle_polls + 1 if is_idle else 0
            if process.memory_info().rss > MEMORY_BYTES:
                raise Wrong(f"Your answer was stopped at {MEMORY_BYTES // 2**20:,} MB of memory.")
            if latest - case_start > CPU_SECONDS or latest - start > ALL_CPU_SECONDS:
                message = f"Your answer was stopped after {latest - start:.0f} s of computing."
                raise Wrong(f"{message} Does every loop come to an end?")
            if idle_polls * POLL_SECONDS > ASLEEP_SECONDS * (1 if psutil.LINUX else 4):
                raise Wrong("Your answer was stopped, as it sleeps or waits for something.")


def _is_waiting_for_machine(process: psutil.Process) -> bool:
    """Only Linux tells this apart from sleep, so elsewhere a sleeper is given longer."""
    return psutil.LINUX and process.status() != psutil.STATUS_SLEEPING


def _relay(pipe: IO[bytes], replies: Queue[bytes]) -> None:
    with pipe:
        for line in pipe:
            replies.put(line)
    replies.put(b"")


def serve(parent: int) -> None:
    """The worker's side."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)  # An answer's input() and print() must not touch the pipes.
    os.dup2(nowhere, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter interrupts a kernel's children too.
    threading.Thread(target=_end_with, args=(psutil.Process(parent),), daemon=True).start()
    from hypothesis.configuration import set_hypothesis_home_dir

    set_hypothesis_home_dir(f"{tempfile.gettempdir()}/ssalab-hypothesis")  # not beside a notebook
    send = partial(print, file=replies, flush=True)
    send(os.getpid())
    with suppress(EOFError):
        while True:
            send(json.dumps(_reply_to(pickle.load(requests), on_case=send)))


def _end_with(parent: psutil.Process) -> None:
    while parent.is_running():
        time.sleep(1)
    os._exit(1)


def _reply_to(request: Request, on_case: Callable[[], object]) -> dict[str, Any]:
    sys.path[:] = request.path
    linecache.cache.update(request.cells)
    with suppress(OSError):
        os.chdir(request.folder)
    try:
        exercise = pickle.loads(request.exercise) if request.exercise else specs.find(request.name)
        try:
            answer = pickle.loads(request.answer)
        except Exception as error:
            return asdict(Feedback(request.name, [cannot_be_sent(error).finding], []))
        return asdict(exercise.judge(request.name, answer, Effort(request.seed, on_case=on_case)))
    except Error as error:
        fault = error.diagnostic
        return {"error": fault.message, "note": fault.note, "help": fault.help}
    except Exception:
        message = f"the specification of {request.name} failed, which is not the answer's fault"
        return {"error": message, "note": traceback.format_exc(limit=-3).strip(), "help": ""}


def cannot_be_sent(error: Exception) -> Wrong:
    message = f"Your answer uses something that cannot be sent to the checker: {error!s:.200}."
    return Wrong(f"{message} Does it refer to a file, a widget or compiled code?", aspect="Answer")
