"""The distances between n points, by broadcasting: its temporaries dwarf its result."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import between
from arraybench.kernels.model import Array, Arrays
from arraybench.kernels.workload import size_range, workload

DIMENSIONS = 16


def pairwise(x: Array) -> Any:
    """Compute the Euclidean distance between every pair of rows."""
    offsets = x[:, None, :] - x[None, :, :]
    return np.sqrt((offsets * offsets).sum(axis=2))


def points(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make n random points in the unit cube of `DIMENSIONS` dimensions."""
    (values,) = between(n * DIMENSIONS, rng, dtype, (0, 1))
    return (values.reshape(n, DIMENSIONS),)


KERNELS = workload(
    pairwise,
    inputs=points,
    sizes=size_range(32, 1024, 2),
    gpu_sizes=(2048,),
    size_is="points",
    flops=lambda n: 3 * DIMENSIONS * n * n,
    shapes=lambda n: [(n, DIMENSIONS)],
    values_out=lambda n: n * n,
    scratch_values=lambda n: 2 * DIMENSIONS * n * n,
    tuned=True,
)
