"""Random inputs that are cheap to make and sit alike in memory in every process."""

import numpy as np

from arraybench.kernels.model import Array

_CACHE_LINE = 64


def uniform(count: int, rng: np.random.Generator, dtype: str, period: int) -> Array:
    """`count` values in [0, 1], starting on a cache line and repeating after `period`.

    Drawing every value of a large array would take longer than timing it. Periods should be prime
    and differ between arguments, so that no block size lines up with them.
    """
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    offset = -raw.ctypes.data % _CACHE_LINE
    values = raw[offset : offset + size].view(dtype)
    block = rng.random(min(count, period)).astype(dtype)
    for start in range(0, count, period):
        values[start : start + period] = block[: count - start]
    return values


def uniform_pair(count: int, rng: np.random.Generator, dtype: str) -> tuple[Array, Array]:
    return uniform(count, rng, dtype, period=65_521), uniform(count, rng, dtype, period=65_537)
