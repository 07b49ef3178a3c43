"""A sorted copy of n values. It does no arithmetic, so comparisons count as its operations."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import unrepeated
from arraybench.kernels.model import Array
from arraybench.kernels.workload import size_range, workload


def sort(x: Array) -> Any:
    """Return a sorted copy of a vector."""
    return np.sort(x)


KERNELS = workload(
    sort,
    inputs=unrepeated,
    sizes=size_range(2**12, 2**22, 4),
    size_is="vector length",
    flops=lambda n: n * max(1, (n - 1).bit_length()),
    shapes=lambda n: [(n,)],
    values_out=lambda n: n,
)
