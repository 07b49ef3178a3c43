"""Start a worker, send it requests, and survive its crash, its hang or its growth."""

import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

import psutil
from msgspec import ValidationError, structs

from arraybench import protocol, units
from arraybench.modes import CPU, GPU, RESIDENT
from arraybench.privacy import one_line
from arraybench.protocol import Failure, Phase, Reply, Request, Started, decode, encode
from arraybench.results.model import BackendInfo, Status
from arraybench.runner.budget import BudgetSpent
from arraybench.runner.memory_cap import MemoryWatch
from arraybench.runner.suspension import Suspension
from arraybench.runner.worker_output import WorkerOutput
from arraybench.system.cleanup import NO_CTRL_C, cleaned_up_on_exit
from arraybench.system.compute_mode import explain_refusal
from arraybench.system.cpu import ThreadLimit
from arraybench.system.lock import IN_A_WORKER
from arraybench.system.reaper import kill
from arraybench.system.threads import WORKER_DEFAULTS

# Importing a CUDA library from a cold or networked disk can take minutes.
START_TIMEOUT_S = 300.0
_LONGEST_SHUTDOWN_S = 10.0
# A tool that limits a process's CPU may suspend it many times a second.
_MOST_REPEATS = 10
_SUSPENDED = Failure(Status.SKIPPED, "the run was suspended meanwhile; measure it again")
# A new worker would answer these differently: one needs a warm function, the other a cold cache.
_NOT_REPEATABLE = (protocol.MeasureBreakdown, protocol.Precompile)


class WorkerProcess:
    """A fresh process for one backend. One that is lost is replaced at the next request."""

    def __init__(
        self,
        backend: str,
        references: Path,
        cache: Path,
        thread_limit: ThreadLimit,
        purpose: str = "time",
        source: Path | None = None,
        deadline: float = math.inf,
    ) -> None:
        """Prepare to time, describe, compile or check. A `source` replaces the built-in kernels.

        Waiting for the worker beyond `deadline`, on the monotonic clock, raises `BudgetSpent`.
        """
        # -P keeps the current folder, and so a checkout's own code, off the path.
        self._command = [sys.executable, "-P", "-m", "arraybench.worker"]
        self._purpose, self._deadline = purpose, deadline
        self._arguments = [backend, str(references), str(cache), *([str(source)] if source else [])]
        self._thread_limit = thread_limit
        self._process: subprocess.Popen[str] | None = None
        self.info = BackendInfo(backend, CPU, [RESIDENT])
        # The answer to every request, where the backend cannot run at all.
        self.start_failure: Failure | None = None
        self.startup_s: float | None = None
        self.abilities: list[str] = []
        self.is_cancelled = False
        self._held = ExitStack()

    def __enter__(self) -> "WorkerProcess":
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def is_running(self) -> bool:
        """Tell whether the process that answered the last request is still there."""
        return self._process is not None

    @property
    def cpu_s(self) -> float:
        """Return the CPU time that its process has used so far."""
        with suppress(psutil.Error):
            return sum(psutil.Process(self._process.pid).cpu_times()[:2]) if self._process else 0.0
        return 0.0

    def ask(self, request: Request[Reply], timeout_s: float) -> Reply | Failure:
        """Send a request and wait for its reply. A crash, a hang or too much memory is a `Failure`.

        `timeout_s` limits each phase. If the run is suspended meanwhile, a new worker is asked.
        """
        reply = self._ask_once(request, timeout_s)
        repeats = 0 if isinstance(request, _NOT_REPEATABLE) else _MOST_REPEATS
        while reply is _SUSPENDED and repeats:
            reply, repeats = self._ask_once(request, timeout_s), repeats - 1
            if isinstance(reply, protocol.Timing):
                reply.first_call_s = None  # the earlier worker may have filled the compile cache
        return reply

    def _ask_once(self, request: Request[Reply], timeout_s: float) -> Reply | Failure:
        if self._process is None and self.start_failure is None:
            self.start()
        if self.start_failure:
            return self.start_failure
        reply: Reply | Failure = self._receive("preparing its inputs", timeout_s, request)
        if isinstance(reply, Failure) and reply.status is Status.FAILED:
            self.close()  # a CUDA error would fail every later call of this process
        return reply

    def launch(self) -> None:
        """Start the process ahead of its turn, and wait until it has imported its library."""
        self._spawn("wait")
        if not isinstance(self._receive("start-up", START_TIMEOUT_S), protocol.Imported):
            self.close()  # `start` then tries again, and reports the cause

    def _spawn(self, purpose: str) -> None:
        self._memory, self._output = MemoryWatch(), WorkerOutput()
        self._held.enter_context(self._output.file)
        variables = WORKER_DEFAULTS | os.environ | self._thread_limit.variables | {IN_A_WORKER: "1"}
        with self._thread_limit.inherited():
            self._process = subprocess.Popen(
                [*self._command, purpose, *self._arguments],
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output.file,
                encoding="utf-8",
                bufsize=1,
                # Ctrl-C is then no crash of its point, and its own children end with it.
                process_group=0,
                creationflags=NO_CTRL_C,
            )
        self._held.enter_context(cleaned_up_on_exit(-self._process.pid))
        if self.is_cancelled:
            kill(-self._process.pid)
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        arguments = (self._process.stdout, self._lines)
        threading.Thread(target=_forward, args=arguments, daemon=True).start()

    def start(self, shares_device: bool = False) -> None:
        """Start the process unless it was launched, and wait until it has described its backend."""
        if self._process and self._process.poll() is not None:  # it was killed while it waited
            self.close()
        if shares_device and not self._process:
            self.launch()
        request = protocol.Open(shares_device) if self._process else None
        if not self._process:
            self._spawn(self._purpose)
        started: Started | Failure = self._receive("start-up", START_TIMEOUT_S, request)
        if isinstance(started, Failure):
            started = Started(self.info, started)
        self.info, self.start_failure = started.info, started.failure
        self.startup_s, self.abilities = started.startup_s, started.abilities
        if self.start_failure and self.info.device == GPU:
            self.close()  # so that any process on the GPU is someone else's
            if reason := explain_refusal(self.start_failure.reason, self._thread_limit.variables):
                self.start_failure = Failure(Status.SKIPPED, one_line(reason))

    def _receive(self, phase: str, timeout_s: float, request: Request[Any] | None = None) -> Any:
        """Send any request, and watch the worker until it sends something other than a `Phase`."""
        process, advice, was_suspended = self._process, None, False
        assert process is not None
        assert process.stdin is not None
        with Suspension(process.pid) as suspension:
            if request is not None:
                with suppress(OSError):  # a dead worker is reported below
                    process.stdin.write(encode(request))
            deadline = time.monotonic() + timeout_s
            while True:
                line = self._next_line(min(deadline, self._deadline))
                if time.monotonic() >= self._deadline:
                    self._kill_family()
                    raise BudgetSpent
                if suspension.has_occurred():
                    # Every other reply has a time in it, which could include the suspension.
                    if not isinstance(request, protocol.MeasureMemory | protocol.Open | None):
                        self._kill_family()
                        return _SUSPENDED
                    deadline, was_suspended = time.monotonic() + timeout_s, True
                if line is None and time.monotonic() >= deadline:
                    failure = self._lost(self._timeout_reason(phase, timeout_s, advice))
                    return structs.replace(failure, is_timeout=True)
                message = None if line is None else self._message_of(line, phase)
                if isinstance(message, Phase):
                    phase, advice, message = message.name, message.advice, None
                    deadline = time.monotonic() + timeout_s
                elif isinstance(message, Started) and was_suspended:
                    message.startup_s = None
                if outcome := self._check_growth(phase, is_idle=bool(message)) or message:
                    return outcome

    def _next_line(self, deadline: float) -> str | None:
        """Return the worker's next line, or None when it is time to check on the worker."""
        wait_s = min(deadline - time.monotonic(), self._memory.due_in_s(), self._output.pause_s)
        with suppress(queue.Empty):
            return self._lines.get(timeout=max(0.0, wait_s))
        return None

    def _message_of(self, line: str, phase: str) -> Any:
        if not line.endswith("\n"):
            return self._lost(self._crash_reason(phase))
        try:
            return decode(line)
        except ValidationError as error:
            return self._lost(f"the adapter gave a bad value in {phase} ({error}); correct it")

    def _check_growth(self, phase: str, is_idle: bool) -> Failure | None:
        """Trim the worker's output, and end the worker if its memory is over the cap."""
        if self._process is None:
            return None
        self._output.trim()
        if excess := self._memory.excess(self._process.pid, is_idle):
            reason = f"too large: in {phase}, the worker's memory passed {excess}"
            return self._lost(reason, Status.SKIPPED)
        return None

    def _lost(self, reason: str, status: Status = Status.FAILED) -> Failure:
        self._kill_family()
        return Failure(status, reason)

    def _kill_family(self) -> None:
        """Close a worker that is at work, with any child that has left its process group."""
        children = []
        with suppress(psutil.Error):
            if self._process and self._process.poll() is None:
                children = psutil.Process(self._process.pid).children(recursive=True)
        for child in children:
            kill(child.pid)
        self.close()

    def _timeout_reason(self, phase: str, timeout_s: float, advice: str | None) -> str:
        assert self._process is not None
        if self._process.poll() is not None:  # a fork of it has kept the pipe open
            return self._crash_reason(phase)
        remedy = advice or "raise the timeout"
        return f"stopped after {units.seconds(timeout_s)} in {phase}; {remedy}"

    def _crash_reason(self, phase: str) -> str:
        assert self._process is not None
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        code = self._process.returncode
        if code == -signal.SIGTERM:
            time.sleep(0.5)  # a scheduler signals every process, and this one's may be on its way
        parts = f"the worker ended ({_cause(code)}) in {phase}", self._output.last_line()
        return one_line(": ".join(filter(None, parts)))

    def shut_down(self) -> float | None:
        """Let the process end as a program does, and return how long that took if it did."""
        if self._process is None or self._process.stdin is None:
            return None
        began = time.monotonic()
        with suppress(OSError, psutil.Error):
            self._process.stdin.close()
            # The process is not reaped, so that its group's id stays its own until `close`.
            own = psutil.Process(self._process.pid)
            while (seconds := time.monotonic() - began) < _LONGEST_SHUTDOWN_S:
                if own.status() == psutil.STATUS_ZOMBIE:
                    return seconds
                time.sleep(0.005)
        return None

    def cancel(self) -> None:
        """Kill it from another thread. The thread that waits for it then gets a `Failure`."""
        self.is_cancelled = True
        if process := self._process:
            kill(-process.pid)

    def close(self) -> None:
        """Kill the process, and return only once it has released the GPU's memory."""
        if self._process is None:
            return
        kill(-self._process.pid)
        self._process.kill()
        self._process.wait()
        if self._process.stdin is not None:
            with suppress(OSError):
                self._process.stdin.close()
        self._held.close()
        self._process = None


def _cause(code: int | None) -> str:
    if code is None or code >= 0:
        return f"exit code {code}"
    name = signal.strsignal(-code)
    return f"{name}, as when memory runs out" if code == -signal.SIGKILL else f"{name}"


def _forward(stream: IO[str], lines: "queue.SimpleQueue[str]") -> None:
    """Copy lines to a queue, since a pipe cannot be read with a time limit on every platform."""
    with stream:
        for line in stream:
            lines.put(line)
    lines.put("")
