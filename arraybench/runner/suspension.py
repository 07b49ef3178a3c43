"""Suspend a worker together with the parent, and notice that the run was suspended."""

import os
import signal
import sys
import threading
from contextlib import suppress
from time import monotonic
from typing import Any

# A paused container sends no signal, and only the main thread receives one. It shows as a gap.
_LONGEST_GAP_S = 2.0


class Suspension:
    """Inside its block, Ctrl-Z also stops a worker, whose memory and time nobody would watch.

    Outside the main thread it only notices a gap, and the worker finishes its request.
    """

    def __init__(self, group: int) -> None:
        self._group = group
        self._earlier: dict[int, Any] = {}
        self._has_resumed = False
        self._asked_at = monotonic()

    def __enter__(self) -> "Suspension":
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            for number, handler in ((signal.SIGTSTP, self._stop), (signal.SIGCONT, self._resume)):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._earlier[number] = signal.signal(number, handler)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    def has_occurred(self) -> bool:
        """Tell whether the run was suspended since the last call. Call it every second."""
        before, self._asked_at = self._asked_at, monotonic()
        if not self._has_resumed and self._asked_at - before <= _LONGEST_GAP_S:
            return False
        self._has_resumed = False
        return True

    def _stop(self, number: int, frame: object) -> None:
        self._signal_worker(signal.SIGSTOP)
        signal.signal(number, self._earlier[number])
        try:
            signal.raise_signal(number)
        finally:
            self._has_resumed = True
            signal.signal(number, self._stop)
            self._signal_worker(signal.SIGCONT)

    def _resume(self, number: int, frame: object) -> None:
        self._has_resumed = True

    def _signal_worker(self, number: int) -> None:
        with suppress(OSError):  # it has ended
            os.killpg(self._group, number)
