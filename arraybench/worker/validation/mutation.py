"""Notice a kernel that writes to its inputs: its later calls would solve another problem."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.modes import RESIDENT
from arraybench.worker.calls import Operands

_SAMPLED_VALUES = 4096


def watch_inputs(backend: Backend, operands: Operands, whole: bool) -> Callable[[], bool]:
    """Return a test of whether the resident inputs are still what they are now.

    Unless `whole`, it looks at evenly spaced values of large arrays.
    """
    host = operands.arrays_among(operands.host)
    strides = [1 if whole else array.size // _SAMPLED_VALUES | 1 for array in host]

    def checksums(arrays: Iterable[Any], download: Callable[[Any], Any]) -> list[int]:
        parts = (a if n == 1 else a.reshape(-1)[::n] for a, n in zip(arrays, strides, strict=True))
        return [zlib.crc32(np.asarray(download(part)).tobytes()) for part in parts]

    # From the host's copy, since any work on the device would warm the first call.
    before = checksums(host, np.asarray)
    placed = operands.arrays_among(operands.placed(RESIDENT))
    return lambda: checksums(placed, backend.download) == before
