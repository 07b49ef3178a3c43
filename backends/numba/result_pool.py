"""Give the tuned forms' large results the memory of earlier results that nobody holds any more.

The C library returns a large block to the system as soon as it is freed. The next result then
waits for page faults and for its pages to be zeroed, which can take as long as the arithmetic.
"""

import weakref
from collections import deque
from math import prod
from typing import Any

import numpy as np

from arraybench.kernels.model import Array

from ..support import LENGTHS_DIFFER

# A smaller result is left to the C library, which reuses its memory at less cost.
POOLED_FROM = 2**23
CACHE_LINE = 64
# No form has more than two results or buffers at once.
_unused: deque[Array] = deque(maxlen=2)


def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Return an unfilled array, whose memory is used again once it and its views are gone."""
    size = prod(shape) * dtype.itemsize
    if size < POOLED_FROM:
        return np.empty(shape, dtype)
    if _unused and _unused[-1].size != size:
        release()
    block = _unused.pop() if _unused else _aligned(size)
    # Views refer to this array and not to the block, since a memoryview stands between them.
    flat = np.frombuffer(block.data, dtype)
    weakref.finalize(flat, _unused.append, block)
    return flat.reshape(shape)


def empty_like(first: Array, *others: Array) -> Array:
    """Return an unfilled result for arrays that must all have one shape."""
    for other in others:
        if other.shape != first.shape:
            raise ValueError(LENGTHS_DIFFER)
    return empty(first.shape, first.dtype)


def release() -> None:
    """Free the memory that waits to be used again."""
    _unused.clear()


def _aligned(size: int) -> Array:
    """Allocate bytes with NumPy, since it asks Linux for huge pages and Numba does not."""
    block = np.empty(size + CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % CACHE_LINE :][:size]
