"""How far some work raises this process's resident memory. Linux with glibc only."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path

_PROCESS = Path("/proc/self")
_RESET_PEAK = "5"


def resident_growth(work: Callable[[], object]) -> int:
    """Bytes at the peak, or 0 where the system cannot tell."""
    try:
        # Otherwise the work could reuse freed pages, and grow by nothing.
        ctypes.CDLL(None).malloc_trim(0)
        (_PROCESS / "clear_refs").write_text(_RESET_PEAK)
        before = _peak()
    except (OSError, AttributeError, TypeError):
        return 0
    work()
    return _peak() - before


def _peak() -> int:
    found = re.search(rb"VmHWM:\s*(\d+) kB", (_PROCESS / "status").read_bytes())
    return 1024 * int(found[1]) if found else 0
