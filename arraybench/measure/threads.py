"""What Linux tells of this process's threads."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path("/proc/self/task")
# Counted from the field after the thread's name.
_PROCESSOR_FIELD = 36


class ThreadState(NamedTuple):
    is_running: bool
    last_core: int


def thread_ids() -> list[int]:
    """Empty on other systems."""
    # Far quicker than pathlib, which counts with JAX's hundred threads around every point.
    return list(map(int, os.listdir(_FOLDER))) if _FOLDER.is_dir() else []  # noqa: PTH208


def thread_times() -> dict[int, int]:
    """The nanoseconds that each thread of this process has run."""
    times = {}
    for thread in thread_ids():
        with suppress(OSError):  # the thread has just ended
            # The id of a thread's CPU clock, as pthread_getcpuclockid forms it.
            times[thread] = time.clock_gettime_ns(~thread << 3 | 6)
    return times


def state_of(thread: int) -> ThreadState:
    """Raises OSError if the thread has just ended."""
    fields = (_FOLDER / str(thread) / "stat").read_bytes().rpartition(b") ")[2].split()
    return ThreadState(fields[0] == b"R", int(fields[_PROCESSOR_FIELD]))
