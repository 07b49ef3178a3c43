"""Leave no process and no temporary folder behind, even after `kill -9`."""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arraybench.errors import InputError
from arraybench.system import reaper

# Popen's `creationflags` that keep Ctrl-C from a process on Windows, which ignores `process_group`.
NO_CTRL_C = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)


class _Cleanup:
    """The processes and folders to clean up. The reaper process runs while there are any."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: set[int | str] = set()
        self._reaper: subprocess.Popen[bytes] | None = None

    def note(self, what: int | str, is_held: bool) -> None:
        """Add or remove a process or folder, and start or stop the reaper as needed."""
        with self._lock:
            (self._held.add if is_held else self._held.discard)(what)
            self._reaper = self._reaper or _start_reaper()
            assert self._reaper.stdin is not None
            with suppress(OSError):  # someone has killed it
                self._reaper.stdin.write(json.dumps([is_held, what]).encode() + b"\n")
            if not self._held:
                ending, self._reaper = self._reaper, None
                # Closing its input is not enough where a fork of this process has that open too.
                ending.kill()
                ending.communicate()


def _start_reaper() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-S", reaper.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        # Its own session keeps it safe from a signal to the parent's whole group.
        start_new_session=True,
        creationflags=NO_CTRL_C,
    )


_CLEANUP = _Cleanup()


@contextmanager
def cleaned_up_on_exit(what: int | str) -> Iterator[None]:
    """Have the reaper kill or delete `what` if this process dies inside the block.

    `what` is a process id, the negative of a process group's id, or a folder.
    """
    _CLEANUP.note(what, True)
    try:
        yield
    finally:
        _CLEANUP.note(what, False)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder that is deleted afterwards, even if this process is killed."""
    try:
        folder = tempfile.mkdtemp(prefix="arraybench-")
    except OSError as error:
        raise InputError(
            f"cannot make a temporary folder: {error.strerror}; free some space, or set TMPDIR"
        ) from error
    with cleaned_up_on_exit(folder):
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
