"""The product of two n × n matrices."""

from dataclasses import replace
from typing import Any

import numpy as np

from arraybench.kernels.inputs import uniform_pair
from arraybench.kernels.model import Array, Arrays, CountedComputation, Kernel, Tolerance
from arraybench.kernels.workload import non_core_kernel


def matmul(a: Array, b: Array) -> Any:
    """Multiply two matrices."""
    return a @ b


def matrices(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make two n × n matrices of uniform values in [0, 1]."""
    return tuple(values.reshape(n, n) for values in uniform_pair(n * n, rng, dtype))


def tf32_probe(n: int) -> Arrays:
    """Make two matrices whose product reveals TF32, which rounds the first one's diagonal to 1."""
    identity = np.eye(n, dtype=np.float32)
    return identity * np.float32(1 + 2**-12), identity


MATRIX_PRODUCT = CountedComputation(
    name="matmul",
    inputs=matrices,
    reference=matmul,
    sizes=tuple(2**power for power in range(3, 13)),
    dtypes=("float16", "float32", "float64"),
    flops=lambda n: 2 * n**3,
    shapes=lambda n: [(n, n)] * 2,
    values_out=lambda n: n**2,
    tf32_probe=tf32_probe,
    size_is="matrix side",
)


def _reduced(name: str, precision: str, dtype: str, rtol: float) -> Kernel:
    """Build a reduced-precision kernel as its own computation, so it is not ranked as `matmul`."""
    computation = replace(
        MATRIX_PRODUCT,
        name=name,
        precision=precision,
        exact=("matmul", "float32"),
        dtypes=(dtype,),
        sizes=tuple(side for side in MATRIX_PRODUCT.sizes if side >= 128),
        tolerance=Tolerance(rtol={dtype: rtol}),
    )
    return non_core_kernel(computation)


# TF32 may cut each factor to 10 bits, and bfloat16 rounds each partial sum to 7.
REDUCED = (
    _reduced("matmul_tf32", "tf32", "float32", rtol=2.5e-3),
    _reduced("matmul_bf16", "bfloat16", "bfloat16", rtol=2e-2),
)
KERNELS = (Kernel("matmul", matmul, MATRIX_PRODUCT), *REDUCED)
