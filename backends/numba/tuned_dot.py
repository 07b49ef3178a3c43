"""Numba's tuned dot product."""

from typing import Any

import numba
import numpy as np

from arraybench.kernels.model import Array

from ..support import LENGTHS_DIFFER
from .simd import simd, use_widest_vectors

# Values summed in the input's precision before they join a float64 total.
BLOCK = 4096
# Bytes in one vector from which threads repay the cost of waking them.
THREADS_FROM_BYTES = 2**19


@simd()
def _block_dot(a: Array, b: Array, block: int) -> Any:
    use_widest_vectors()
    total = a.dtype.type(0)
    # Unsigned indices need no wrap-around check, which would stop the loop vectorising.
    for i in range(np.uint64(block * BLOCK), np.uint64(min((block + 1) * BLOCK, a.size))):
        total += a[i] * b[i]
    return total


@simd(parallel=True)
def _threaded_dot(a: Array, b: Array, blocks: int) -> float:
    total = 0.0
    for block in numba.prange(blocks):
        total += _block_dot(a, b, np.int64(block))  # type: ignore[arg-type]
    return total


@simd()
def tuned(a: Array, b: Array) -> Any:
    """Compute the dot product in SIMD blocks that are summed in float64, with threads if large."""
    if a.size != b.size:
        raise ValueError(LENGTHS_DIFFER)
    blocks = (a.size + BLOCK - 1) // BLOCK
    total = 0.0
    if a.nbytes >= THREADS_FROM_BYTES:
        total = _threaded_dot(a, b, blocks)
    else:
        for block in range(blocks):
            total += _block_dot(a, b, block)
    return a.dtype.type(total)
