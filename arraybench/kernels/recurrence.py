"""A small recurrent network over a batch of n sequences. Each step waits for the one before."""

from typing import Any

import numpy as np

from arraybench.kernels.inputs import between
from arraybench.kernels.model import Array, Arrays, Tolerance
from arraybench.kernels.workload import size_range, workload

STEPS, UNITS = 32, 64


def recurrence(inputs: Array, weights: Array) -> Any:
    """Run a tanh recurrent network over the first axis of `inputs`, and return its last state."""
    state = np.tanh(inputs[0])
    for step in range(1, len(inputs)):
        state = np.tanh(inputs[step] + state @ weights)
    return state


def sequences(n: int, rng: np.random.Generator, dtype: str) -> Arrays:
    """Make n input sequences and the network's weights.

    The weights have a spectral radius near 1, so the first step still affects the last.
    """
    (inputs,) = between(STEPS * n * UNITS, rng, dtype, (-0.5, 0.5))
    limit = (3 / UNITS) ** 0.5
    (weights,) = between(UNITS * UNITS, rng, dtype, (-limit, limit))
    return inputs.reshape(STEPS, n, UNITS), weights.reshape(UNITS, UNITS)


KERNELS = workload(
    recurrence,
    inputs=sequences,
    sizes=size_range(1, 4096, 4),
    size_is="batch",
    steps=STEPS,
    flops=lambda n: 2 * n * UNITS * (STEPS + (STEPS - 1) * UNITS),
    shapes=lambda n: [(STEPS, n, UNITS), (UNITS, UNITS)],
    values_out=lambda n: n * UNITS,
    # A state near zero is a difference of larger terms, and has their rounding.
    tolerance=Tolerance(atol={"float32": 5e-6}),
)
