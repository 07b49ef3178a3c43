"""The spectrum of n real samples, by whichever FFT library a backend calls."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import unrepeated
from arraybench.kernels.model import Array, Arrays
from arraybench.kernels.workload import size_range, workload


def fft(signal: Array) -> Any:
    """Compute the discrete Fourier transform of a real signal."""
    return np.fft.rfft(signal)


def samples(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make n samples centred on zero, since a large constant term would dominate every error."""
    (values,) = unrepeated(n, rng, dtype)
    values -= 0.5
    return (values,)


KERNELS = workload(
    fft,
    inputs=samples,
    sizes=size_range(2**10, 2**22, 4),
    gpu_sizes=(2**24,),
    size_is="vector length",
    flops=lambda n: 5 * n * max(1, (n - 1).bit_length()) // 2,
    shapes=lambda n: [(n,)],
    values_out=lambda n: 2 * (n // 2 + 1),
    output_dtype=lambda dtype: np.result_type(dtype, np.complex64).name,
)
