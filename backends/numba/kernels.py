"""Numba's own spellings of kernels, to be compiled like the plain ones."""

from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels.attention import SCALE
from arraybench.kernels.model import Array


def softmax(x: Array) -> Any:
    """Numba's `max` takes no axis, and its `sum` no `keepdims`."""
    result = np.empty_like(x)
    for i in range(x.shape[0]):
        weights = np.exp(x[i] - x[i].max())
        total = weights.sum()
        for j in range(x.shape[1]):
            result[i, j] = weights[j] / total
    return result


def attention(queries: Array, keys: Array, values: Array) -> Any:
    return softmax(SCALE * (queries @ keys.T)) @ values


SPELLINGS: dict[str, Function] = {"softmax": softmax, "attention": attention}
