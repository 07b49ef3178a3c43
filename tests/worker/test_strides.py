"""Inputs keep their strides wherever the library has strides."""

import checks
import numpy as np
import pytest
from own import measure_own

from arraybench import kernel
from arraybench.adapter.strides import copy_with_strides
from arraybench.results.model import Status


@pytest.mark.parametrize("name", checks.LAYOUTS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_copy_has_the_values_and_the_steps_of_its_original(name, dtype):
    array = checks.LAYOUTS[name](np.arange(60.0).reshape(6, 10))
    copy = copy_with_strides(array, dtype)
    assert not np.shares_memory(copy, array)
    assert np.array_equal(copy, array)
    assert [s // copy.itemsize for s in copy.strides] == [s // 8 for s in array.strides]


@pytest.mark.parametrize("backend", ["numpy", "numba", "torch-cpu"])
def test_a_library_with_strides_gets_them(opened, backend):
    checks.strides_are_kept(opened(backend), but=["reversed"] * (backend == "torch-cpu"))


def column(n, rng, dtype):
    return (rng.random((n, 8))[:, 0],)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_every_call_of_a_function_that_writes_sees_the_strides(opened, tmp_path, dtype):
    @kernel(inputs=column)
    def doubled(a):
        assert a.strides == (8 * a.itemsize,)
        a *= 2
        return a + 1

    timing = measure_own(opened("numpy"), "numpy", tmp_path, doubled, dtype=dtype)
    assert (timing.status, timing.mutates, timing.cautions) == (Status.OK, True, [])


def test_a_library_without_strides_is_ranked_with_a_caution(opened, tmp_path):
    total = kernel(inputs=column)(lambda a: a.sum())
    timing = measure_own(opened("jax-cpu"), "jax-cpu", tmp_path, total)
    assert timing.status is Status.OK
    assert "cannot keep the strides of its inputs" in "".join(timing.cautions)
