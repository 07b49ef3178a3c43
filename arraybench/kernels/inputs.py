"""Make random inputs cheaply, with the same memory alignment in every process."""

import weakref
from pathlib import Path

import numpy as np

from arraybench.dtypes import numpy_dtype
from arraybench.kernels.model import Array, Arrays
from arraybench.parallel import in_threads

_CACHE_LINE = 64
_REUSE_FROM_BYTES = 2**22
# Enough for the largest default sizes. Pages that are never written cost nothing.
_BUFFER_BYTES = 2**29
_PERIODS = (65_521, 65_537, 65_539)
_IS_NUMA = Path("/sys/devices/system/node/node1").exists()
_spare_buffers: list[Array] = []


def uniform(
    count: int, rng: np.random.Generator, dtype: str, period: int, low: float = 0, high: float = 1
) -> Array:
    """Return `count` values in [low, high] that start on a cache line and repeat after `period`.

    Drawing every value of a large array would take longer than timing it. Periods should be prime
    and differ between arguments, so that no block size lines up with them.
    """
    values = aligned_empty(count, dtype)
    block = (low + (high - low) * rng.random(min(count, period))).astype(dtype)

    def fill(start: int) -> None:
        values[start : start + period] = block[: count - start]

    starts = range(0, count, period)
    if _IS_NUMA:  # a page goes to the NUMA node of the core that first writes it
        for start in starts:
            fill(start)
    else:
        in_threads(fill, starts)
    return values


def between(
    count: int, rng: np.random.Generator, dtype: str, *ranges: tuple[float, float]
) -> Arrays:
    """Return an array of `count` uniform values for each range, each with a different period."""
    return tuple(uniform(count, rng, dtype, _PERIODS[i], *ends) for i, ends in enumerate(ranges))


def uniform_pair(count: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Return two arrays of `count` uniform values in [0, 1]."""
    return between(count, rng, dtype, (0, 1), (0, 1))


def unrepeated(count: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Return one array in [0, 1) with no period, for a kernel that repeats would affect."""
    values = aligned_empty(count, dtype)
    rng.random(dtype=values.dtype, out=values)
    return (values,)


def aligned_empty(count: int, dtype: str) -> Array:
    """Return an unfilled array that starts on a cache line.

    Large arrays reuse the memory of freed ones, since in a VM new pages cost more than the timing.
    """
    size = count * numpy_dtype(dtype).itemsize
    reusable = _REUSE_FROM_BYTES <= size <= _BUFFER_BYTES
    if reusable and _spare_buffers:
        raw = _spare_buffers.pop()
    else:
        raw = np.empty((_BUFFER_BYTES if reusable else size) + _CACHE_LINE, np.uint8)
    # Through a memoryview, every view of the result keeps the result alive, and not just `raw`.
    values = np.frombuffer(raw.data, dtype, count, offset=-raw.ctypes.data % _CACHE_LINE)
    if reusable:
        weakref.finalize(values, _spare_buffers.append, raw)
    return values
