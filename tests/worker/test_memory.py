"""Each point's peak memory."""

import mmap
import platform

import checks
import numpy as np
import pytest
from fakes import Gpu

from arraybench.worker.calls import Operands
from arraybench.worker.memory import peak_memory


@pytest.mark.parametrize("name", ["numpy", "numba", "jax-cpu", "torch-cpu"])
def test_memory_on_the_host(opened, name):
    checks.blow_up_is_measured(opened(name), fused=name == "jax-cpu")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs Linux with glibc")
def test_memory_that_no_allocator_reports_is_found(opened):
    def with_scratch(a):
        with mmap.mmap(-1, 2**26) as scratch:
            np.frombuffer(scratch, "uint8")[:] = 1
        return a + 1

    backend = opened("numpy")
    host, _ = peak_memory(backend, with_scratch, Operands(backend, (np.ones(4),))).in_mode(
        "resident"
    )
    assert host == pytest.approx(2**26, rel=0.1)


def test_a_gpu_point_has_both_figures_or_neither():
    backend = Gpu()
    function = backend.compile("add", np.add, "float64")
    operands = Operands(backend, (np.ones(2**17), np.ones(2**17)))
    assert peak_memory(backend, function, operands) is None

    backend.allocated_by = lambda function, arguments: 5 * 2**20
    found = peak_memory(backend, function, operands)
    (host, device), travelling = found.in_mode("resident"), found.in_mode("roundtrip")
    assert device == 7 * 2**20
    assert travelling == (host + 3 * 2**20, device)
