"""Checks of a real adapter that hold on the CPU and on the GPU alike."""

import numpy as np
import pytest

from arraybench.kernels import KERNELS
from arraybench.measure.modes import Operands, observe


def call(backend, function, *arrays, kernel="other"):
    compiled = backend.compile(kernel, function, arrays[0].dtype.name)
    return observe(backend, compiled, Operands(backend, arrays), "resident").arrays[0]


def add_and_take_away(one, tiny):
    return np.abs(one + tiny) - one


def float64_stays_float64(backend):
    found = call(backend, add_and_take_away, np.ones(1), np.full(1, 2.0**-40))
    assert (found.dtype, found[0]) == (np.float64, 2.0**-40)


def float32_matmul_is_not_tf32(backend):
    matmul = KERNELS["matmul"]
    found = call(backend, matmul.function, *matmul.computation.tf32_probe(256))
    assert set(found.diagonal()) == {1.000244140625}


def tuned_is_exact(backend, dtype, lengths):
    """Small whole numbers sum exactly, so a single lost or doubled element shows."""
    tuned = backend.compile("tuned", KERNELS["tuned"].function, dtype)
    a, b = np.random.default_rng(0).choice([-2, -1, 1, 2], (2, max(lengths) + 4)).astype(dtype)
    placed_a, placed_b = backend.upload(a), backend.upload(b)
    for length in lengths:
        for i, j in ((0, 0), (1, 1), (2, 2), (3, 3), (0, 1), (3, 2)):
            found = tuned(placed_a[i : i + length], placed_b[j : j + length])
            assert float(found) == (a[i : i + length] * b[j : j + length]).sum(dtype="f8")
    assert float(tuned(placed_a[::2], placed_b[::2])) == (a[::2] * b[::2]).sum(dtype="f8")
    with pytest.raises(ValueError, match="same length"):
        tuned(placed_a, placed_b[1:])
