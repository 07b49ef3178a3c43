"""One layer of scaled dot-product attention over n tokens: two products around a softmax."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import between
from arraybench.kernels.model import Array, Arrays
from arraybench.kernels.softmax import softmax
from arraybench.kernels.workload import size_range, workload

WIDTH = 64
SCALE = WIDTH**-0.5


def attention(queries: Array, keys: Array, values: Array) -> Any:
    """Compute scaled dot-product attention, with one row for each token."""
    return softmax(SCALE * (queries @ keys.T)) @ values


def tokens(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make random queries, keys and values for n tokens."""
    parts = between(n * WIDTH, rng, dtype, (-2, 2), (-2, 2), (0, 1))
    return tuple(part.reshape(n, WIDTH) for part in parts)


KERNELS = workload(
    attention,
    inputs=tokens,
    sizes=size_range(32, 2048, 4),
    gpu_sizes=(4096,),
    size_is="tokens",
    flops=lambda n: (4 * WIDTH + 6) * n * n,
    shapes=lambda n: [(n, WIDTH)] * 3,
    values_out=lambda n: n * WIDTH,
    scratch_values=lambda n: 3 * n * n,
    tuned=True,
)
