"""Counts of n values in equal bins: each value decides which counter is written."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import unrepeated
from arraybench.kernels.model import Array
from arraybench.kernels.workload import size_range, workload

# A power of two makes the edges exact, so that every library must give the same counts.
BINS = 1024


def histogram(x: Array) -> Any:
    """Count the values in each of `BINS` equal bins from 0 to 1."""
    return np.histogram(x, bins=BINS, range=(0, 1))[0]


KERNELS = workload(
    histogram,
    inputs=unrepeated,
    sizes=size_range(2**12, 2**22, 4),
    gpu_sizes=(2**24,),
    size_is="vector length",
    flops=lambda n: 3 * n,
    shapes=lambda n: [(n,)],
    values_out=lambda n: BINS,
    output_dtype=lambda dtype: "int64",
    tuned=True,
)
