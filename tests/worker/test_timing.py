"""What is inside the clock and what is not, on a fake device with a clock of its own."""

import ctypes
import gc
import threading
from functools import partial
from itertools import groupby

import pytest
from fakes import Gpu, Plain
from processes import PATIENCE_S, wait_until

from arraybench.protocol import MeasureTime
from arraybench.results.model import Key, Status
from arraybench.system import threads
from arraybench.worker import measure_point, timing
from arraybench.worker.timing import Call
from arraybench.worker.validation.reference import References

CALL = Gpu.LAUNCH + Gpu.WORK


@pytest.fixture
def measure(tmp_path, monkeypatch):
    gpu = Gpu()
    monkeypatch.setattr(measure_point, "perf_counter", gpu.clock)
    monkeypatch.setattr(measure_point, "time_calls", partial(timing.time_calls, clock=gpu.clock))
    monkeypatch.setattr(timing, "sample", partial(timing.sample, clock=gpu.clock))
    on_gpu = measure_point.PointMeasurer(gpu, References(tmp_path), lambda *phase: None)

    def run(mode):
        reply = on_gpu.measure_time(
            MeasureTime(Key("gpu", "dot", "float32", 100, mode), validate=True)
        )
        assert reply.status is Status.OK, reply.reason
        return reply

    return run


def every_sample(reply, seconds):
    return len(reply.seconds) > 1 and reply.seconds == pytest.approx([seconds] * len(reply.seconds))


def test_the_clock_stops_only_when_the_output_is_ready(measure):
    assert every_sample(measure("resident"), CALL)


def test_the_first_call_holds_the_compilation_and_not_the_queued_uploads(measure):
    assert measure("resident").first_call_s == pytest.approx(Gpu.COMPILE + CALL)


def test_every_round_trip_pays_for_two_uploads_and_a_fresh_download(measure):
    assert every_sample(measure("roundtrip"), 3 * Gpu.COPY + Gpu.WORK)


def test_pinned_copies_go_through_page_locked_buffers_only(measure):
    assert every_sample(measure("pinned"), 3 * Gpu.PINNED_COPY + Gpu.WORK)


@pytest.mark.parametrize(("cost", "number", "samples"), [(1e-6, 500, 5), (1e-3, 1, 5), (0.5, 1, 1)])
def test_short_calls_are_batched_and_slow_ones_sampled_less(cost, number, samples):
    calls = []
    found = timing.sample(Call(calls.append, (None,)), clock=lambda: len(calls) * cost)
    assert found == (number, pytest.approx([cost] * samples))


def test_garbage_collection_pauses_for_sampling_only():
    seen = set()
    timing.sample(Call(lambda: seen.add(gc.isenabled()), ()))
    assert seen == {False}
    assert gc.isenabled()


def test_validation_follows_timing_and_its_threads_are_waited_out(tmp_path, monkeypatch):
    events = []
    monkeypatch.setattr(measure_point, "wait_for_idle_threads", lambda: events.append("idle"))
    on_cpu = measure_point.PointMeasurer(
        Plain(), References(tmp_path), lambda *phase: events.append(phase[0].split()[0])
    )
    for kernel, size in (("dot", 1), ("dot", 2), ("dot", 3), ("tuned", 3)):
        on_cpu.measure_time(
            MeasureTime(Key("cpu", kernel, "float32", size, "resident"), validate=size == 1)
        )
    # Each call of the validation is announced, so that each has the whole timeout.
    assert events.count("validation") > 1
    assert " ".join(event for event, _ in groupby(events)) == (
        "its idle timing validation its idle timing its timing its idle timing"
    )


@pytest.mark.skipif(not threads.thread_ids(), reason="needs Linux")
def test_a_spinning_thread_is_seen_and_waited_for(monkeypatch):
    monkeypatch.setattr(threads, "_LONGEST_WAIT_S", PATIENCE_S)
    # Spins without the GIL, as a BLAS thread does, until this test releases the lock.
    libc, lock, released = ctypes.CDLL(None), ctypes.pointer(ctypes.c_int()), threading.Event()
    libc.pthread_spin_init(lock, 0)
    libc.pthread_spin_lock(lock)
    thread = threading.Thread(target=libc.pthread_spin_lock, args=(lock,), daemon=True)

    def release():
        released.set()
        libc.pthread_spin_unlock(lock)

    thread.start()
    try:
        wait_until(lambda: threads.thread_times()[thread.native_id] > 50e6)
        assert threads.others_running()
    finally:
        threading.Timer(0.2, release).start()
    threads.wait_for_idle_threads()
    assert released.is_set()
    thread.join()
