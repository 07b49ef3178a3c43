"""Measure the most memory that one call holds at once, its inputs and outputs included."""

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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
    allocated = backend.allocated_by(function, operands.resident())
    if allocated is None:
        return None
    if backend.device == CPU:
        # Its allocator's account is exact, but lacks the scratch memory of an FFT or a sort.
        call = replace(make_call(backend, function, operands, RESIDENT), renew=None)
        grown = resident_growth(lambda: time_calls(call, 1))
        allocated = grown if grown > 1.1 * allocated + _SYSTEM_SLACK_BYTES else allocated
        return PeakMemory(CPU, inputs, allocated)

    arguments, whole = operands.resident(), operands.convention.with_results(function)
    outputs, on_host = traced_peak(lambda: as_tuple(whole(*arguments)))
    on_gpu = tuple(each for each in outputs if backend.device_of(each) != CPU)
    backend.wait(on_gpu)

    def size_of(array: Any) -> int:
        return int(getattr(array, "nbytes", None) or backend.download(array).nbytes)

    return PeakMemory(GPU, inputs, allocated, on_host, sum(map(size_of, on_gpu)))


def resident_growth(work: Callable[[], object]) -> int:
    """Return how far `work` raises resident memory at its peak. It is 0 without Linux and glibc."""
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


def settle_allocator() -> None:
    """Put glibc's malloc into the state that a long-running program reaches.

    It maps fresh pages for every large temporary until it has freed a larger one, up to 32 MiB,
    so a point's time would otherwise depend on which points ran before it.
    """
    np.empty(2**25 - 2**16, np.uint8)
