"""Four kernels for the dot product of two vectors of length n."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import uniform_pair
from arraybench.kernels.model import Array, CountedComputation, Kernel


def loop(a: Array, b: Array) -> Any:
    """Compute the dot product in a Python loop, element by element and in order."""
    total = a[0] * b[0]
    for i in range(1, len(a)):
        total = total + a[i] * b[i]
    return total


def vectorized(a: Array, b: Array) -> Any:
    """Compute the dot product as an elementwise product followed by a sum."""
    return (a * b).sum()


def dot(a: Array, b: Array) -> Any:
    """Compute the dot product with the library's own `dot`."""
    return np.dot(a, b)


DOT_PRODUCT = CountedComputation(
    name="dot",
    inputs=uniform_pair,
    reference=dot,
    sizes=tuple(2**power for power in range(4, 27)),
    flops=lambda n: 2 * n,
    shapes=lambda n: [(n,)] * 2,
    values_out=lambda n: 1,
    size_is="vector length",
)

KERNELS = (
    # A slow loop's time is linear long before this limit, and a compiled one reaches the last size.
    Kernel("loop", loop, DOT_PRODUCT, slowest_call_s=lambda n: 0.02 + 2e-9 * n, steps_grow=True),
    Kernel("vectorized", vectorized, DOT_PRODUCT),
    Kernel("dot", dot, DOT_PRODUCT),
    # An adapter substitutes its own version where hand-written code can beat the library's dot.
    Kernel("tuned", dot, DOT_PRODUCT),
)
