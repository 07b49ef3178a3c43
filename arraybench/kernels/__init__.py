"""What is computed: plain NumPy functions, one file per family."""

from typing import cast

from arraybench.kernels import (
    attention,
    black_scholes,
    dot,
    fft,
    histogram,
    matmul,
    pairwise,
    recurrence,
    softmax,
    sort,
    stencil,
    triad,
)
from arraybench.kernels.model import CountedComputation

_CORE = (*dot.KERNELS, *matmul.KERNELS)
_FAMILIES = (
    *(triad, black_scholes, stencil, softmax, attention),
    *(pairwise, recurrence, histogram, fft, sort),
)
_WORKLOADS = tuple(kernel for family in _FAMILIES for kernel in family.KERNELS)

KERNELS = {kernel.name: kernel for kernel in (*_CORE, *matmul.REDUCED, *_WORKLOADS)}
COMPUTATIONS = {
    kernel.computation.name: cast(CountedComputation, kernel.computation)
    for kernel in KERNELS.values()
}
REDUCED_NAMES = tuple(kernel.name for kernel in matmul.REDUCED)
GROUPS = {
    "core": tuple(kernel.name for kernel in _CORE),
    "workloads": tuple(kernel.name for kernel in _WORKLOADS),
    "all": tuple(KERNELS),
}
