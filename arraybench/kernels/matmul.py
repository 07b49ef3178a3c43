"""The product of two n × n matrices."""

from dataclasses import replace
from typing import Any

import numpy as np

from arraybench.kernels.inputs import uniform_pair
from arraybench.kernels.model import Array, Arrays, CountedComputation, Kernel, Tolerance
from arraybench.kernels.workload import further_kernel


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
    shapes=lambda n: [(n, n)] * 2,
    values_out=lambda n: n**2,
    tf32_probe=tf32_probe,
    size_is="matrix side",
)


def _reduced(name: str, precision: str, dtype: str, rtol: float) -> Kernel:
    """A computation of its own, so that it is never ranked as a way to the true product."""
    computation = replace(
        MATRIX_PRODUCT,
        name=name,
        precision=precision,
        exact=("matmul", "float32"),
        dtypes=(dtype,),
        sizes=tuple(side for side in MATRIX_PRODUCT.sizes if side >= 128),
        tolerance=Tolerance(rtol={dtype: rtol}),
    )
    return further_kernel(computation)


# TF32 may cut each factor to 10 bits, and bfloat16 rounds each partial sum to 7.
REDUCED = (
    _reduced("matmul_tf32", "tf32", "float32", rtol=2.5e-3),
    _reduced("matmul_bf16", "bfloat16", "bfloat16", rtol=2e-2),
)
KERNELS = (Kernel("matmul", matmul, MATRIX_PRODUCT), *REDUCED)
