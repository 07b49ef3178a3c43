"""Start a worker, send it requests, and survive its crash or hang."""

import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from msgspec import ValidationError

from arraybench import units
from arraybench.modes import CPU, RESIDENT
from arraybench.privacy import one_line
from arraybench.protocol import Failure, Phase, Reply, Request, Started, decode, encode
from arraybench.results.model import BackendInfo, Status
from arraybench.system.cleanup import cleaned_up_on_exit
from arraybench.system.cpu import ThreadLimit
from arraybench.system.lock import IN_A_WORKER
from arraybench.system.reaper import kill
from arraybench.system.threads import WORKER_DEFAULTS

# Importing a CUDA library from a cold or networked disk can take minutes.
START_TIMEOUT_S = 300.0
_LAST_BYTES = 4096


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
    ) -> None:
        """Prepare to time, describe, compile or check. A `source` replaces the built-in kernels."""
        # -P keeps the current folder, and so a checkout's own code, off the path.
        module = ["-P", "-m", "arraybench.worker"]
        self._command = [sys.executable, *module, purpose, backend, str(references), str(cache)]
        self._command += [str(source)] if source else []
        self._thread_limit = thread_limit
        self._process: subprocess.Popen[str] | None = None
        self.info = BackendInfo(backend, CPU, [RESIDENT])
        # The answer to every request, where the backend cannot run at all.
        self.start_failure: Failure | None = None
        self.startup_s: float | None = None
        self.abilities: list[str] = []
        self._cancelled = False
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

    def ask(self, request: Request[Reply], timeout_s: float) -> Reply | Failure:
        """Send a request and wait for its reply. A crash or a hang becomes a `Failure`."""
        if self._process is None and self.start_failure is None:
            self.start()
        if self.start_failure:
            return self.start_failure
        assert self._process is not None
        assert self._process.stdin is not None
        with suppress(OSError):  # a dead worker is reported by _receive
            self._process.stdin.write(encode(request))
        reply: Reply | Failure = self._receive("preparing its inputs", timeout_s)
        if isinstance(reply, Failure) and reply.status is Status.FAILED:
            self.close()  # a CUDA error would fail every later call of this process
        return reply

    def start(self) -> None:
        """Start the process, and wait until it has described its backend."""
        self._log = self._held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        variables = WORKER_DEFAULTS | os.environ | self._thread_limit.variables | {IN_A_WORKER: "1"}
        with self._thread_limit.inherited():
            self._process = subprocess.Popen(
                self._command,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                encoding="utf-8",
                bufsize=1,
                # Ctrl-C is then no crash of its point, and its own children end with it.
                process_group=0,
            )
        self._held.enter_context(cleaned_up_on_exit(-self._process.pid))
        if self._cancelled:
            kill(-self._process.pid)
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        arguments = (self._process.stdout, self._lines)
        threading.Thread(target=_forward, args=arguments, daemon=True).start()
        started: Started | Failure = self._receive("start-up", START_TIMEOUT_S)
        if isinstance(started, Failure):
            started = Started(self.info, started)
        self.info, self.start_failure = started.info, started.failure
        self.startup_s, self.abilities = started.startup_s, started.abilities

    def _receive(self, phase: str, timeout_s: float) -> Any:
        deadline, advice = time.monotonic() + timeout_s, None
        while True:
            try:
                line = self._lines.get(timeout=max(0.0, deadline - time.monotonic()))
            except queue.Empty:
                assert self._process is not None
                if self._process.poll() is not None:  # a fork of it has kept the pipe open
                    return self._lost(self._crash_reason(phase))
                limit, remedy = units.seconds(timeout_s), advice or "raise the timeout"
                return self._lost(f"stopped after {limit} in {phase}; {remedy}")
            if not line.endswith("\n"):
                return self._lost(self._crash_reason(phase))
            try:
                message = decode(line)
            except ValidationError as error:
                return self._lost(f"the adapter gave a bad value in {phase} ({error}); correct it")
            if not isinstance(message, Phase):
                return message
            phase, advice = message.name, message.advice

    def _lost(self, reason: str) -> Failure:
        self.close()
        return Failure(Status.FAILED, reason)

    def _crash_reason(self, phase: str) -> str:
        assert self._process is not None
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        code = self._process.returncode
        if code == -signal.SIGTERM:
            time.sleep(0.5)  # a scheduler signals every process, and this one's may be on its way
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LAST_BYTES))
        last_line = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return one_line(": ".join([f"the worker ended ({_cause(code)}) in {phase}", *last_line]))

    def cancel(self) -> None:
        """Kill it from another thread. The thread that waits for it then gets a `Failure`."""
        self._cancelled = True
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
