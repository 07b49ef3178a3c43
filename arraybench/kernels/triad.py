"""The STREAM triad: so little arithmetic that only memory bandwidth counts."""

from typing import Any

from arraybench.kernels.inputs import uniform_pair
from arraybench.kernels.model import Array
from arraybench.kernels.workload import size_range, workload

SCALE = 3.0


def triad(b: Array, c: Array) -> Any:
    """Add a multiple of one vector to another."""
    return b + SCALE * c


KERNELS = workload(
    triad,
    inputs=uniform_pair,
    sizes=size_range(2**12, 2**24, 4),
    size_is="vector length",
    flops=lambda n: 2 * n,
    shapes=lambda n: [(n,)] * 2,
    values_out=lambda n: n,
    tuned=True,
    # Only its last size is beyond the caches.
    limit_factor=2,
)
