"""A script's own time, which leaves out the work of observing it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import get_ident
from time import perf_counter


class ScriptClock:
    """Counts the seconds and the bytes of I/O of the thread that makes it."""

    def __init__(self) -> None:
        # It is 0 in a forked child, whose calls are not the script's own.
        self.thread = get_ident()
        self.began = self.offset = perf_counter()
        self.paused_at: float | None = None
        self._own_bytes = 0, 0
        self._io: int | None = None
        with suppress(OSError):  # only Linux has it
            self._io = os.open("/proc/thread-self/io", os.O_RDONLY)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "thread", 0))

    @property
    def is_watching(self) -> bool:
        """Tell whether the code that asks runs for the script's main thread, and not for us."""
        return self.paused_at is None and get_ident() == self.thread

    def now(self) -> float:
        """Return the script's seconds so far."""
        return (self.paused_at or perf_counter()) - self.offset

    def pause(self) -> None:
        """Stop the clock."""
        self.paused_at = perf_counter()

    def resume(self) -> None:
        """Start the clock again."""
        assert self.paused_at is not None
        self.offset += perf_counter() - self.paused_at
        self.paused_at = None

    def running(self) -> "ScriptClock":
        """Return a context in which the stopped clock runs."""
        return self

    def __enter__(self) -> None:
        self.resume()

    def __exit__(self, *exception: object) -> None:
        self.pause()

    def io_bytes(self) -> tuple[int, int]:
        """Return the bytes that the script has read and written, or zeros if they are unknown."""
        if self._io is None:
            return 0, 0
        with suppress(OSError, ValueError, IndexError):  # the script may have closed the file
            words = os.pread(self._io, 64, 0).split()
            return int(words[1]) - self._own_bytes[0], int(words[3]) - self._own_bytes[1]
        return 0, 0

    @contextmanager
    def own_io(self) -> Iterator[None]:
        """Leave the I/O inside the block out of the script's."""
        before = self.io_bytes()
        try:
            yield
        finally:
            (read, written), own = self.io_bytes(), self._own_bytes
            self._own_bytes = own[0] + read - before[0], own[1] + written - before[1]
