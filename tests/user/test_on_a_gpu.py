"""Types and callables of `--args` and of targets, on CuPy."""

import functools

import numpy as np
import pytest
import scipy.special
from own import measure_own

from arraybench.protocol import Timing
from arraybench.results.model import Status


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("function", "words", "dtype"),
    [
        (np.sort, "n,n:uint8", "uint8"),
        (np.fft.fft, "n:complex", "complex64"),
        (lambda x, index, mask: x[index] * mask, "n n:index n:bool", "float32"),
        (scipy.special.erf, "n", "float64"),
        (functools.partial(np.matmul, np.ones((3, 3))), "3,n", "float64"),
    ],
)
def test_it_runs_in_a_round_trip(opened, tmp_path, function, words, dtype):
    timing = measure_own(opened("cupy"), "cupy", tmp_path, function, words, 64, dtype, "roundtrip")
    assert (type(timing), timing.status) == (Timing, Status.OK)
