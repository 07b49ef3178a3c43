"""What Linux tells of this process's threads."""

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
    return [int(path.name) for path in _FOLDER.glob("*")]


def state_of(thread: int) -> ThreadState:
    """Raises OSError if the thread has just ended."""
    fields = (_FOLDER / str(thread) / "stat").read_bytes().rpartition(b") ")[2].split()
    return ThreadState(fields[0] == b"R", int(fields[_PROCESSOR_FIELD]))
