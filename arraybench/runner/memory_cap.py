"""Notice when a worker and its child processes take too much of the host's memory.

The parent reads their resident memory. A limit on address space would not do, since CUDA and XLA
reserve far more than they use.
"""

import os
import re
from contextlib import suppress
from time import monotonic

import psutil

from arraybench import units
from arraybench.errors import InputError
from arraybench.system.metadata import available_memory

_VARIABLE = "ARRAYBENCH_MEMORY"
# The rest is for other programs, and for what a worker takes between two readings.
_SHARE = 0.8
# The next reading is due when a worker that allocates this quickly would reach its cap.
_FASTEST_BYTES_PER_S = 16e9
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.02, 2.0


def stated_cap() -> float | None:
    """Return the bytes that the user allows a worker, or None if the variable is not set."""
    if not (text := os.environ.get(_VARIABLE, "").strip()):
        return None
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([MGT])(i?)B?", text, re.I)
    if not found or not float(found[1]):
        raise InputError(f"{_VARIABLE} is {text!r}; give an amount with its unit, such as 8GB")
    power = 2 + "MGT".index(found[2].upper())
    return float(found[1]) * (1024.0 if found[3] else 1000.0) ** power


class MemoryWatch:
    """Compares one worker's memory with its cap, more often the closer it is."""

    def __init__(self) -> None:
        """Note the free memory. Make it before the worker starts."""
        self._stated = stated_cap()
        self._most_free = available_memory()
        self._read_at, self._pause_s = monotonic(), _SHORTEST_PAUSE_S

    def due_in_s(self) -> float:
        """Return the seconds until the next reading."""
        return self._read_at + self._pause_s - monotonic()

    def excess(self, worker: int, is_idle: bool) -> str | None:
        """Take a reading if one is due, and describe the cap and the remedy if it is exceeded.

        An idle worker is read early, so that readings seldom fall among its samples.
        """
        if self.due_in_s() > is_idle * self._pause_s / 2:
            return None
        free = available_memory()
        self._most_free = max(self._most_free, free)
        held = self._held(worker, self._most_free - free)
        # The cap falls as other programs grow.
        cap = self._stated or _SHARE * min(self._most_free, free + held)
        pause_s = min((cap - held) / _FASTEST_BYTES_PER_S, _LONGEST_PAUSE_S)
        self._read_at, self._pause_s = monotonic(), max(pause_s, _SHORTEST_PAUSE_S)
        if held <= cap:
            return None
        source = _VARIABLE if self._stated else f"{units.percent(_SHARE)} of the free memory"
        return (
            f"its cap of {units.memory(cap)} ({source}); choose a smaller size, look for memory "
            f"that is never freed, or set a higher cap in {_VARIABLE}"
        )

    def _held(self, worker: int, taken: int) -> int:
        """Return the bytes that a worker holds, given how far the free memory has fallen."""
        own = 0
        with suppress(psutil.Error):  # it has ended
            process = psutil.Process(worker)
            memory = process.memory_info()
            # Linux counts mapped files as shared, and can drop their pages.
            own = memory.rss - getattr(memory, "shared", 0)
            # Finding children means reading every process, so do it only if much is unexplained.
            if taken - own > (self._stated or self._most_free) / 20:
                resident = memory.rss + sum(map(_resident, process.children(recursive=True)))
                # The sum counts a page once for each fork, and `taken` includes other programs.
                return max(own, min(resident, taken))
        return own


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):  # it has ended
        return process.memory_info().rss
    return 0
