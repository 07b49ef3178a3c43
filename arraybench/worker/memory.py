"""Measure the most memory that one call holds at once, its inputs and outputs included."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from arraybench.adapter.base import Backend, Function
from arraybench.adapter.tracing import traced_peak
from arraybench.kernels.model import is_array
from arraybench.modes import CPU, GPU, RESIDENT
from arraybench.user.nested import as_tuple
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.timing import time_calls

# The system counts late, and in pages of up to 2 MiB.
_SYSTEM_SLACK_BYTES = 2**22
_PROCESS = Path("/proc/self")
_RESET_PEAK = "5"
# The size from which glibc maps fresh pages, when a process starts and at most.
_FIRST_THRESHOLD, _LAST_THRESHOLD = 2**17, 2**25 - 2**16
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_T = TypeVar("_T")


@dataclass(frozen=True)
class PeakMemory:
    """The bytes that one call holds."""

    device: str
    inputs: int
    allocated: int
    # On a GPU: what the call itself holds on the host, and what a download of its outputs adds.
    on_host: int = 0
    outputs: int = 0

    def in_mode(self, mode: str) -> tuple[int, int | None]:
        """Return the bytes on the host and on the GPU, for a call in this mode."""
        held = self.inputs + self.allocated
        if self.device == CPU:
            return held, None
        return self.on_host + (mode != RESIDENT) * (self.inputs + self.outputs), held


def peak_memory(backend: Backend, function: Function, operands: Operands) -> PeakMemory | None:
    """Measure a call's peak memory, or return None if the library cannot tell its part."""
    inputs = sum(each.nbytes for each in operands.host if is_array(each))
    account = partial(backend.allocated_by, function, operands.resident())
    allocated, grown = resident_growth(account) if backend.device == CPU else (account(), 0)
    if allocated is None:
        return None
    if backend.device == CPU:
        # Its allocator's account is exact, but lacks the scratch memory of an FFT or a sort.
        most = 1.1 * allocated + _SYSTEM_SLACK_BYTES
        # Growth that matches a large account shows that a call was made, and took nothing more.
        if not _SYSTEM_SLACK_BYTES < 0.9 * allocated <= grown <= most:
            call = replace(make_call(backend, function, operands, RESIDENT), renew=None)
            grown = resident_growth(lambda: time_calls(call, 1))[1]
        return PeakMemory(CPU, inputs, grown if grown > most else allocated)

    arguments, whole = operands.resident(), operands.convention.with_results(function)
    outputs, on_host = traced_peak(lambda: as_tuple(whole(*arguments)))
    on_gpu = tuple(each for each in outputs if backend.device_of(each) != CPU)
    backend.wait(on_gpu)
    return PeakMemory(GPU, inputs, allocated, on_host, sum(bytes_of(backend, a) for a in on_gpu))


def bytes_of(backend: Backend, array: Any) -> int:
    """Return the size of a library's array, which is downloaded only if it cannot tell."""
    return int(array.nbytes if hasattr(array, "nbytes") else backend.download(array).nbytes)


def resident_growth(work: Callable[[], _T]) -> tuple[_T, int]:
    """Return the result of `work`, and its peak of new resident bytes, or 0 without glibc."""
    try:
        # Otherwise the work could reuse freed pages, and grow by nothing.
        if not trim_heap():
            return work(), 0
        (_PROCESS / "clear_refs").write_text(_RESET_PEAK)
        before = _peak()
    except OSError:
        return work(), 0
    return work(), _peak() - before


def trim_heap() -> bool:
    """Give the heap's free pages back to the system, or return False without glibc."""
    try:
        ctypes.CDLL(None).malloc_trim(0)
    except (OSError, AttributeError, TypeError):
        return False
    return True


@contextmanager
def heap_given_back() -> Iterator[None]:
    """Have glibc return each freed array to the system, in every thread, inside the block."""

    def set_thresholds(trim: int, mmap: int) -> None:
        with suppress(OSError, AttributeError, TypeError):
            for option, value in ((_M_TRIM_THRESHOLD, trim), (_M_MMAP_THRESHOLD, mmap)):
                ctypes.CDLL(None).mallopt(option, value)

    set_thresholds(_FIRST_THRESHOLD, _FIRST_THRESHOLD)
    try:
        yield
    finally:
        set_thresholds(2 * _LAST_THRESHOLD, _LAST_THRESHOLD)


def _peak() -> int:
    found = re.search(rb"VmHWM:\s*(\d+) kB", (_PROCESS / "status").read_bytes())
    return 1024 * int(found[1]) if found else 0


def settle_allocator() -> None:
    """Put glibc's malloc into the state that a long-running program reaches.

    It maps fresh pages for every large temporary until it has freed a larger one, up to 32 MiB,
    so a point's time would otherwise depend on which points ran before it.
    """
    np.empty(_LAST_THRESHOLD, np.uint8)
