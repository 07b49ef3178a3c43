"""Kernels of the kinds that users write and that mislead a benchmark, on the real libraries."""

from dataclasses import replace

import numpy as np
import pytest

from arraybench.kernels.model import Kernel
from arraybench.kernels.registry import KERNELS
from arraybench.protocol import MeasureTime
from arraybench.results.model import Key, Status
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.timing import Call, sample
from arraybench.worker.validation.reference import References


@pytest.fixture
def measure(opened, monkeypatch, tmp_path):
    def run(backend, function, sizes=(1000,), dtype="float32", then=None):
        computation = replace(KERNELS["dot"].computation, reference=function)
        monkeypatch.setitem(KERNELS, "mine", Kernel("mine", function, computation))
        monkeypatch.setitem(KERNELS, "next", Kernel("next", then, computation))
        bench = PointMeasurer(opened(backend), References(tmp_path), lambda *phase: None)
        kernels = ["mine", "next"] if then else ["mine"]
        keys = [Key(backend, kernel, dtype, n, "resident") for n in sizes for kernel in kernels]
        return [bench.measure_time(MeasureTime(key, validate=True)) for key in keys][-1]

    return run


def sort_in_place(a, b):
    a.sort()
    return a[len(a) // 3] + b[0]


def add_through_a_view(y, b):
    v = y[1:]
    v += 1
    return y


def quarter(x, b):
    return 0.25 * x.max()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_call_of_a_sorting_kernel_sees_unsorted_input(measure, dtype):
    seen = []

    def watched(a, b):
        seen.append(bool((a[:-1] <= a[1:]).all()))
        return sort_in_place(a, b)

    reply = measure("numpy", watched, [1000, 100_000], dtype)
    assert (reply.status, reply.mutates) == (Status.OK, True)
    assert len(seen) > 10
    assert not any(seen)


def test_the_next_kernel_gets_the_original_input(measure):
    def innocent(a, b):
        assert not (a[:-1] <= a[1:]).all()
        return np.sort(a)[len(a) // 3] + b[0]

    reply = measure("numpy", sort_in_place, then=innocent)
    assert (reply.status, reply.mutates) == (Status.OK, False)


def test_one_changed_value_of_a_large_input_is_noticed(measure):
    def touch(a, b):
        a[1] += 1
        return a[1]

    reply = measure("numpy", touch, [100_000])
    assert (reply.status, reply.mutates) == (Status.OK, True)


def test_copying_the_inputs_is_outside_the_clock():
    now = [0.0]

    def spend(seconds):
        now[0] += seconds
        return ()

    call = Call(lambda: spend(1e-6), (), renew=lambda: spend(1.0))
    assert sample(call, clock=lambda: now[0]) == (1, pytest.approx([1e-6] * 5))


def test_an_update_through_a_view_is_right_in_numpy_and_wrong_in_jax(measure):
    assert measure("numpy", add_through_a_view).status is Status.OK
    assert measure("jax-cpu", add_through_a_view).status is Status.WRONG


def test_numba_widening_float32_is_named_with_its_cause(measure):
    reply = measure("numba", quarter)
    assert reply.status is Status.INACCURATE
    assert "returned float64 for float32 inputs; Numba types a Python float as" in reply.reason


def test_only_a_python_loop_is_blamed_for_a_slow_compilation(opened):
    advice = opened("jax-cpu").compile_advice
    assert "lax.fori_loop" in advice("mine", KERNELS["loop"].function)
    assert advice("loop", KERNELS["loop"].function) is None
    assert advice("matmul", KERNELS["matmul"].function) is None
