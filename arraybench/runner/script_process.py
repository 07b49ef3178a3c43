"""Run a user's script in a process of its own, with this program's terminal and folder."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import IO, TypeVar

import psutil

from arraybench.results.script import Check, Ending, ScriptProfile
from arraybench.script_protocol import (
    REPLY_FILE,
    REQUEST_FILE,
    Checked,
    Observed,
    RunScript,
    read,
    write,
)
from arraybench.system.cleanup import cleaned_up_on_exit
from arraybench.system.cpu import ThreadLimit
from arraybench.system.lock import IN_A_WORKER

# Ctrl-C reaches the script by itself. A signal for this process alone is passed on after this long.
_GRACE_S, _PATIENCE_S = 1.0, 10.0
_Reply = TypeVar("_Reply", Observed, Checked)


class Input:
    """This program's standard input, which a script may need to read a second time."""

    def __init__(self, spool: Path | None) -> None:
        """With a `spool`, what the first run takes from a pipe is kept there for the second."""
        self._start: int | None = None
        self._spool = None
        with suppress(OSError):
            if os.isatty(0) or spool is None:
                return
            self._spool = spool
            self._start, self._spool = os.lseek(0, 0, os.SEEK_CUR), None

    @contextmanager
    def for_a_run(self) -> Iterator[IO[bytes] | int | None]:
        """Yield the script's standard input."""
        if self._spool is None:
            if self._start is not None:
                os.lseek(0, self._start, os.SEEK_SET)
            yield None
        elif self._spool.exists():
            with self._spool.open("rb") as file:
                yield file
        else:
            reading, writing = os.pipe()
            copies = self._spool.open("wb", 0), os.fdopen(writing, "wb")
            threading.Thread(target=_copy_input, args=copies, daemon=True).start()
            try:
                yield reading
            finally:
                os.close(reading)


def _copy_input(spool: IO[bytes], pipe: IO[bytes]) -> None:
    with suppress(OSError), spool, pipe:
        while data := os.read(0, 2**16):
            spool.write(data)
            pipe.write(data)
            pipe.flush()


@dataclass(frozen=True)
class _End:
    """What the parent sees of a script's end."""

    at: float
    seconds: float
    # None after an interruption.
    code: int | None

    def complete(self, run: ScriptProfile | Check, reported_at: float | None) -> None:
        """Add what the script could not report: Python's shutdown, a signal or an interruption."""
        run.seconds += max(0.0, self.at - reported_at) if reported_at else 0.0
        run.wall_seconds = max(self.seconds, run.seconds)
        if self.code is None:
            if run.ending is not Ending.INTERRUPTED:
                run.ending, run.cause = Ending.INTERRUPTED, "was interrupted"
        elif self.code < 0:
            name = signal.strsignal(-self.code)
            run.ending, run.cause = Ending.FAILED, f"was ended by a signal ({name})"
        elif reported_at is None:
            run.ending, run.cause = Ending.FAILED, f"left Python abruptly, with code {self.code}"


@dataclass(frozen=True)
class ScriptRunner:
    """Runs one script, each time with the same cores, input and output."""

    limit: ThreadLimit
    input: Input
    # The file descriptor for the script's standard output.
    output: int = 1

    def profile(self, request: RunScript, folder: Path) -> Observed:
        """Run the script as it is."""
        reply, end = self._run(request, folder, {}, Observed)
        unknown = ScriptProfile(request.label, end.seconds, end.seconds)
        reply = reply or Observed(unknown, {}, [], {}, [])
        end.complete(reply.profile, reply.ended_at)
        return reply

    def check(self, request: RunScript, folder: Path, variables: Mapping[str, str]) -> Check:
        """Run the script with some functions swapped, and the variables of their backends."""
        reply, end = self._run(request, folder, variables, Checked)
        reply = reply or Checked(Check(request.library, end.seconds, end.seconds))
        end.complete(reply.check, reply.ended_at)
        return reply.check

    def _run(
        self, request: RunScript, folder: Path, variables: Mapping[str, str], kind: type[_Reply]
    ) -> tuple[_Reply | None, _End]:
        """Run the script, and return its last reply and how it ended."""
        folder.mkdir(exist_ok=True)
        write(folder / REQUEST_FILE, request)
        command = [sys.executable, "-P", "-m", "arraybench.worker.script", str(folder)]
        variables = {**os.environ, **self.limit.variables, **variables, IN_A_WORKER: "1"}
        sys.stdout.flush()
        began = monotonic()
        with self.input.for_a_run() as stdin, self.limit.inherited():
            process = subprocess.Popen(command, env=variables, stdin=stdin, stdout=self.output)
        with cleaned_up_on_exit(process.pid):
            code = _wait_for(process)
        ended = monotonic()
        reply = read(folder / REPLY_FILE, kind) if (folder / REPLY_FILE).exists() else None
        return reply, _End(ended, ended - began, code)


def _wait_for(process: "subprocess.Popen[bytes]") -> int | None:
    try:
        return process.wait()
    except KeyboardInterrupt:
        # Listed now, since they cannot be found once the script has ended.
        children = []
        with suppress(psutil.Error):
            children = psutil.Process(process.pid).children(recursive=True)
        with suppress(KeyboardInterrupt, subprocess.TimeoutExpired):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_S)
            process.send_signal(signal.SIGINT)
            process.wait(_PATIENCE_S)
        process.kill()
        process.wait()
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        return None
