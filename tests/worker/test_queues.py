"""Calls in a queue, on fake devices with clocks of their own, and on a real GPU."""

from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from fakes import Gpu, Plain

from arraybench.kernels.registry import KERNELS
from arraybench.protocol import MeasureQueue, MeasureTime, Timing
from arraybench.results.model import Key, Status
from arraybench.runner.queues import Queues
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cpu import limit_threads
from arraybench.worker import measure_point
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.queues import QueueTimer
from arraybench.worker.timing import Call, time_queue
from arraybench.worker.validation.reference import References

KEY = Key("gpu", "dot", "float32", 100, "resident")


class Pooled(Plain):
    """Waits only for what it is given, and has a memory pool that takes a second to grow."""

    device, asynchronous = "gpu", True

    def __init__(self, nbytes=8, room=1000):
        self.now = self.held = self.pool = self.calls = 0
        self.nbytes, self.room = nbytes, room

    def launch(self, seconds=1e-4):
        if self.held == self.room:
            raise MemoryError
        self.held, self.calls = self.held + 1, self.calls + 1
        if self.held > self.pool:
            self.pool, self.now = self.held, self.now + 1
        return Output(self, self.now + seconds)

    def wait(self, outputs):
        arrays = outputs if isinstance(outputs, tuple) else (outputs,)
        self.now = max([self.now, *(each.ready for each in arrays)])


class Output:
    shape, dtype, __dlpack__ = (1,), "float32", None

    def __init__(self, device, ready):
        self.device, self.ready, self.nbytes = device, ready, device.nbytes

    def __del__(self):
        self.device.held -= 1


def queued_s(device, longest=32, function=None):
    timer = QueueTimer(device, lambda: device.now)
    return timer.measure(Call(function or device.launch, (), device.wait), longest).seconds


def test_the_clock_stops_only_when_the_slowest_call_of_the_queue_is_done():
    device, seconds = Pooled(), iter([1, 9, 1, 1])
    device.pool = 8
    call = Call(lambda: (device.launch(1), {"b": device.launch(next(seconds))}), (), device.wait)
    assert time_queue(call, 4, lambda: device.now) == 9 / 4
    assert device.held == 0


def test_the_growth_of_the_allocator_is_not_timed_and_is_paid_once():
    device = Pooled()
    timer, call = QueueTimer(device, lambda: device.now), Call(device.launch, (), device.wait)
    for calls in (1 + 2 * 20, 2 + 3 * 20):
        assert timer.measure(call, 20).seconds == pytest.approx(1e-4 / 20)
        assert device.calls == calls


@pytest.mark.parametrize(
    ("kind", "nbytes", "most"), [("gpu", 2**27, 8), ("cpu", 2**21, 4), ("gpu", 2**30, 1)]
)
def test_large_outputs_shorten_the_queue_or_rule_it_out(kind, nbytes, most):
    device = Pooled(nbytes)
    device.device = kind
    assert queued_s(device) == (pytest.approx(1e-4 / most) if most > 1 else None)
    assert device.pool == most


def test_the_arrays_inside_a_returned_object_count_as_held():
    device = Pooled(2**27)
    device.wait = lambda outputs: None
    queued_s(device, function=lambda: SimpleNamespace(u=device.launch(), v=device.launch(), n=1))
    assert device.pool == 8


def test_a_device_with_little_room_gets_a_shorter_queue():
    assert queued_s(Pooled(room=10)) == pytest.approx(1e-4 / 8)
    with pytest.raises(MemoryError):
        queued_s(Pooled(room=1))


@pytest.fixture
def measurer_on(tmp_path, monkeypatch):
    def make(backend):
        if isinstance(backend, Gpu):
            monkeypatch.setattr(
                measure_point, "QueueTimer", partial(QueueTimer, clock=backend.clock)
            )
        return measure_point.PointMeasurer(backend, References(tmp_path), lambda *phase: None)

    return make


def test_a_queue_pays_for_one_launch_and_hides_the_others(measurer_on):
    measurer = measurer_on(Gpu())
    assert measurer.measure_time(MeasureTime(KEY, validate=True)).can_queue
    found = measurer.measure_queue(MeasureQueue(KEY, 10))
    assert found.seconds == pytest.approx(Gpu.WORK + Gpu.LAUNCH / 10)


def writes(function, a, b):
    a.values[0] += 1
    return a


@pytest.mark.parametrize(
    ("make", "mode"),
    [
        (Plain, "resident"),
        (Gpu, "roundtrip"),
        (Gpu, "pinned"),
        (type("Writes", (Gpu,), {"call": staticmethod(writes)}), "resident"),
    ],
)
def test_synchronous_calls_transfers_and_writes_to_inputs_have_no_queue(measurer_on, make, mode):
    timing = measurer_on(make()).measure_time(MeasureTime(KEY._replace(mode=mode), validate=False))
    assert (timing.status, timing.can_queue) == (Status.OK, False)


def test_an_error_in_a_queue_keeps_the_worker_and_its_single_times(measurer_on):
    def wait(outputs):
        if isinstance(outputs, tuple) and len(outputs) > 2:
            raise RuntimeError("too many")
        Gpu.wait(gpu, outputs)

    measurer = measurer_on(gpu := Gpu())
    gpu.wait = wait
    failure = measurer.measure_queue(MeasureQueue(KEY, 10))
    assert (failure.status, failure.reason) == (Status.SKIPPED, "RuntimeError: too many")
    assert measurer.measure_time(MeasureTime(KEY, validate=True)).status is Status.OK


@pytest.mark.parametrize(
    ("rounds", "lengths"),
    [([1e-5], [32]), ([2.9e-4], [10]), ([2e-3, 0.5], []), ([1.4e-3, 5e-3], [2, 2])],
)
def test_a_slow_call_gets_a_short_queue_or_none_and_a_slow_round_keeps_its_queue(rounds, lengths):
    asked, queues = [], Queues(None, 60)

    def ask(request, timeout_s):
        asked.append(request.longest)
        return SimpleNamespace(seconds=1.0)

    for seconds in rounds:
        timing = Timing(1, [seconds], can_queue=True)
        queues.measure(SimpleNamespace(ask=ask, is_running=True), KEY, timing)
    assert asked == lengths


def test_a_crash_in_a_queue_costs_no_single_time_and_is_not_repeated(sweep, fake_plugins):
    small, *large = points = sweep(["dies-in-queue"], [16, 32, 64], rounds=2)
    assert [(each.status, len(each.rounds)) for each in points] == [(Status.OK, 2)] * 3
    assert [bool(samples.queued_s) for samples in small.rounds] == [False, True]
    assert [each.queued_s for each in large] == [None, None]
    assert "the worker ended (exit code 1) in a queue of calls" in large[0].errors["queue"]
    assert fake_plugins() == [{"size": 32}]


def test_every_output_of_jax_is_ready_when_the_clock_stops(opened):
    backend, outputs, ready = opened("jax-cpu"), [], []
    matmul = backend.compile("matmul", KERNELS["matmul"].function, "float32")
    operands = Operands(backend, (np.ones((512, 512), "float32"),) * 2)
    call = make_call(
        backend, lambda *a: outputs.append(matmul(*a)) or outputs[-1], operands, "resident"
    )
    time_queue(call, 4, lambda: ready.append([each.is_ready() for each in outputs]) or 0.0)
    assert ready == [[], [True] * 4]


@pytest.mark.gpu
def test_the_gpu_is_idle_when_a_queues_clock_stops(opened):
    import cupy

    backend, idle = opened("cupy"), []
    matmul = backend.compile("matmul", KERNELS["matmul"].function, "float32")
    call = make_call(
        backend, matmul, Operands(backend, (np.ones((4096, 4096), "float32"),) * 2), "resident"
    )
    time_queue(call, 4, lambda: idle.append(cupy.cuda.get_current_stream().done) or 0.0)
    assert idle == [True, True]


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["cupy", "jax-gpu", "torch-gpu"])
def test_each_gpu_library_times_a_queue_and_downloads_two_outputs(tmp_path, monkeypatch, backend):
    if backend == "torch-gpu" and not find_spec("torch"):
        pytest.skip("needs the extra torch")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    key = Key(backend, "black_scholes", "float32", 1024, "resident")
    with WorkerProcess(backend, tmp_path, tmp_path / "cache", limit_threads(None)) as worker:
        for mode in ("roundtrip", "resident"):
            timing = worker.ask(MeasureTime(key._replace(mode=mode), validate=True), 120)
            assert (timing.status, timing.reason) == (Status.OK, None)
            assert timing.can_queue == (mode == "resident")
        queued = worker.ask(MeasureQueue(key, 8), 120)
    assert getattr(queued, "seconds", None), queued
