"""Predict a time or a memory peak at a size that has not been measured."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

_STEEPEST = 6


def extrapolate(sizes: Sequence[int], values: Sequence[float]) -> Callable[[int], float]:
    """Fit a rising curve through measurements. Beyond them it keeps its last power, or 1."""
    x = np.log(sizes)
    y = np.log(list(accumulate((max(value, 1e-9) for value in values), max)))
    earlier = max((i for i, size in enumerate(sizes) if 2 * size <= sizes[-1]), default=None)
    power = 1.0 if earlier is None else (y[-1] - y[earlier]) / (x[-1] - x[earlier])
    power = min(max(power, 1.0), _STEEPEST)
    return lambda size: math.exp(
        np.interp(math.log(size), x, y) + power * max(0.0, math.log(size) - x[-1])
    )
