"""The softmax of each of n rows: reductions along an axis, and broadcasting."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import between
from arraybench.kernels.model import Array, Arrays
from arraybench.kernels.workload import size_range, workload

WIDTH = 1000


def softmax(x: Array) -> Any:
    """Compute the softmax of each row, subtracting the row's maximum to avoid overflow."""
    weights = np.exp(x - x.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def logits(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make n rows of values so large that float32 overflows unless the maximum is subtracted."""
    (values,) = between(n * WIDTH, rng, dtype, (90, 98))
    return (values.reshape(n, WIDTH),)


KERNELS = workload(
    softmax,
    inputs=logits,
    sizes=size_range(4, 4096, 4),
    gpu_sizes=(2**15,),
    size_is=f"rows of {WIDTH:,}",
    flops=lambda n: 5 * n * WIDTH,
    shapes=lambda n: [(n, WIDTH)],
    values_out=lambda n: n * WIDTH,
    tuned=True,
)
