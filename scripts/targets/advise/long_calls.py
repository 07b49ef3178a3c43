"""Three functions that are each called once, so that every replay takes seconds."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def smooth(field: Array, steps: int) -> Array:
    """Replace each inner cell by the mean of its neighbours, again and again."""
    for _ in range(steps):
        around = field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]
        field[1:-1, 1:-1] = 0.25 * around
    return field


def total_distances(points: Array) -> Array:
    """Add up each point's distances to all the others."""
    totals = np.empty(len(points))
    for i in range(len(points)):
        totals[i] = np.sqrt(((points - points[i]) ** 2).sum(axis=1)).sum()
    return totals


def moving_average(signal: Array, weight: float) -> Array:
    """Return the exponential moving average of a signal."""
    averages, average = np.empty_like(signal), 0.0
    for i in range(len(signal)):
        average = weight * signal[i] + (1 - weight) * average
        averages[i] = average
    return averages


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(f"{smooth(rng.random((700, 700)), 3000).mean():.6f}")
    print(f"{total_distances(rng.random((15_000, 3))).mean():.3f}")
    print(f"{moving_average(rng.random(22_000_000), 0.1).mean():.6f}")
