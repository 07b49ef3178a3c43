"""Numba's own versions of kernels, to be compiled like the plain ones."""

from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels.attention import SCALE
from arraybench.kernels.model import Array


def softmax(x: Array) -> Any:
    """Compute the softmax by rows, as Numba's `max` has no `axis` and its `sum` no `keepdims`."""
    result = np.empty_like(x)
    for i in range(x.shape[0]):
        weights = np.exp(x[i] - x[i].max())
        total = weights.sum()
        for j in range(x.shape[1]):
            result[i, j] = weights[j] / total
    return result


def attention(queries: Array, keys: Array, values: Array) -> Any:
    """Compute attention as the plain kernel does, but with this module's `softmax`."""
    return softmax(SCALE * (queries @ keys.T)) @ values


OVERRIDES: dict[str, Function] = {"softmax": softmax, "attention": attention}
