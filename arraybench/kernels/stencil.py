"""Heat spreading over an n × n plate with fixed edges: slices, updates and many launches."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import between
from arraybench.kernels.model import Arguments, Array
from arraybench.kernels.workload import size_range, workload

STEPS = 32
# Stable up to 0.25.
DIFFUSION = 0.2


def heating(u: Array) -> Any:
    """Return one step's change in temperature at the interior points, by the five-point stencil."""
    neighbours = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return DIFFUSION * (neighbours - 4.0 * u[1:-1, 1:-1])


def stencil(start: Array, steps: int) -> Any:
    """Return the plate's temperatures after `steps` steps of heat diffusion."""
    u = np.copy(start)
    for _ in range(steps):
        u[1:-1, 1:-1] += heating(u)
    return u


def plate(n: int, rng: np.random.Generator, dtype: str) -> Arguments:
    """Make an n × n plate of random temperatures, and return it with the number of steps."""
    (values,) = between(n * n, rng, dtype, (1, 2))
    return values.reshape(n, n), STEPS


KERNELS = workload(
    stencil,
    inputs=plate,
    sizes=size_range(32, 1024, 2),
    gpu_sizes=(4096,),
    size_is="grid side",
    flops=lambda n: 7 * STEPS * n * n,
    shapes=lambda n: [(n, n)],
    values_out=lambda n: n * n,
    passes=STEPS,
    steps=STEPS,
    tuned=True,
)
