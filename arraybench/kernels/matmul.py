"""The product of two n × n matrices."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import uniform_pair
from arraybench.kernels.model import Array, Arrays, CountedComputation, Kernel


def matmul(a: Array, b: Array) -> Any:
    return a @ b


def matrices(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    return tuple(values.reshape(n, n) for values in uniform_pair(n * n, rng, dtype))


def tf32_probe(n: int) -> Arrays:
    """TF32 keeps 10 bits of mantissa, so it rounds this diagonal to 1."""
    identity = np.eye(n, dtype=np.float32)
    return identity * np.float32(1 + 2**-12), identity


MATRIX_PRODUCT = CountedComputation(
    name="matmul",
    inputs=matrices,
    reference=matmul,
    sizes=tuple(2**power for power in range(3, 13)),
    dtypes=("float16", "float32", "float64"),
    flops=lambda n: 2 * n**3,
    values_in=lambda n: 2 * n**2,
    values_out=lambda n: n**2,
    tf32_probe=tf32_probe,
    size_is="matrix side",
    well_behaved=True,
)

KERNELS = (Kernel("matmul", matmul, MATRIX_PRODUCT),)
