"""The memory that Numba's tuned forms reuse for large results."""

import numpy as np
import pytest

from arraybench.backends.numba.result_pool import POOLED_FROM, empty
from arraybench.backends.numba.tuned_triad import STREAMED_FROM
from arraybench.kernels.triad import triad

BYTE = np.dtype("uint8")


def test_memory_is_reused_only_when_a_result_and_its_views_are_gone():
    first = empty((2, POOLED_FROM), BYTE)
    address, view = first.ctypes.data, first[1, 5:]
    del first
    second = empty((2, POOLED_FROM), BYTE)
    assert not np.shares_memory(second, view)
    view[0] = 7
    del view
    third = empty((2, POOLED_FROM), BYTE)
    assert (third.ctypes.data, third[1, 5], address % 64) == (address, 7, 0)
    del third
    assert empty((POOLED_FROM,), BYTE).shape == (POOLED_FROM,)


@pytest.mark.slow
def test_a_large_triad_keeps_earlier_results_and_its_memory_is_counted(opened):
    backend = opened("numba")
    tuned = backend.compile("triad_tuned", triad, "float32")
    b, c = np.random.default_rng(0).random((2, 2**23 + 1), "float32")
    first, second = tuned(b, c), tuned(c, b)
    np.testing.assert_allclose([first, second], [triad(b, c), triad(c, b)], 1e-6)
    del first, second
    assert b.nbytes <= backend.allocated_by(tuned, (b, c)) < 1.1 * b.nbytes
    with pytest.raises(ValueError, match="same length"):
        tuned(b, c[1:])


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "step"), [("float32", 1), ("float64", 1), ("float64", 2)])
def test_a_triad_beyond_the_cache_is_right_to_its_last_value(opened, dtype, step):
    tuned = opened("numba").compile("triad_tuned", triad, dtype)
    size = STREAMED_FROM // np.dtype(dtype).itemsize + 7
    # Neither input starts on a cache line.
    values = np.random.default_rng(0).random(step * size + 3, dtype)
    b, c = values[1::step][:size], values[3::step][:size]
    np.testing.assert_allclose(tuned(b, c), triad(b, c), 1e-6)
