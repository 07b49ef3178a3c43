"""Let child processes prepare side by side and time one at a time, each under a time limit."""

import fcntl
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


class Turns:
    """The locks of one child. Its limit does not count the time that it waits for them.

    A timing waits until no other child is preparing, since that uses the cores and the GPU.
    """

    def __init__(self, folder: Path, limit_s: float) -> None:
        self._timing, self._cores = (folder / "timing").open("a"), (folder / "cores").open("a")
        # The signal's default action ends the process, even inside a compiler.
        signal.setitimer(signal.ITIMER_REAL, limit_s)
        # Passing through the first lock keeps new children from delaying a timing for ever.
        with _held(self._timing):
            _acquire(self._cores, fcntl.LOCK_SH)

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Wait for this child's turn to time. It must have nothing left to prepare."""
        fcntl.flock(self._cores, fcntl.LOCK_UN)
        with _held(self._timing):
            _acquire(self._cores, fcntl.LOCK_EX)
            yield
            fcntl.flock(self._cores, fcntl.LOCK_UN)


@contextmanager
def _held(file: IO[str]) -> Iterator[None]:
    _acquire(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)


def _acquire(file: IO[str], kind: int) -> None:
    left_s, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    fcntl.flock(file, kind)
    signal.setitimer(signal.ITIMER_REAL, left_s)
