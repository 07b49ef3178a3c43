"""The traps of a CUDA graph, on a fake CuPy and on a GPU."""

import dataclasses
import gc
import sys
from collections import namedtuple
from functools import lru_cache
from types import SimpleNamespace

import fake_cupy
import numpy as np
import pytest
from own import measure_own

from arraybench.adapter import user_code
from arraybench.adapter.base import Unsupported
from arraybench.backends.cupy import graph
from arraybench.kernels.registry import KERNELS
from arraybench.protocol import MeasureQueue, MeasureTime
from arraybench.results.model import Key
from arraybench.worker import measure_point, queues
from arraybench.worker.validation.reference import References

X = np.arange(1.0, 1025.0)
TABLE = np.arange(1024.0)
Pair = namedtuple("Pair", "double total")
calls, kept = [], None


@dataclasses.dataclass
class State:
    u: np.ndarray
    rate: float


@pytest.fixture
def on_gpu(opened):
    return opened("cupy-graph")


@pytest.fixture(params=["fake", pytest.param("real", marks=pytest.mark.gpu)])
def backend(request, opened, monkeypatch):
    if request.param == "fake":
        for name in ("cupy", "cupyx"):
            monkeypatch.setitem(sys.modules, name, fake_cupy)
        is_installed = user_code.is_installed
        monkeypatch.setattr(
            user_code, "is_installed", lambda file: file == fake_cupy.__file__ or is_installed(file)
        )
        # These import CuPy, and the fake must not stay in them.
        for name, table in (("kernels", "OVERRIDES"), ("tuned", "BUILDERS")):
            empty = SimpleNamespace(**{table: {}})
            monkeypatch.setitem(sys.modules, f"arraybench.backends.cupy.{name}", empty)
    return opened("cupy-graph")


@pytest.fixture
def captures(monkeypatch):
    made, capture = [], graph.Capture
    monkeypatch.setattr(graph, "Capture", lambda *given: made.append(1) or capture(*given))
    return made


def compiled(backend, function):
    return backend.compile("other", function, "float64")


def scaled(x, factor=2.0):
    return (x + 1) * factor + x


def in_place(x):
    x += 1
    return x


def test_one_graph_serves_repeated_calls_and_reads_the_current_values(backend, captures):
    function, x = compiled(backend, scaled), backend.upload(X)
    for values in (X, -X, X * X):
        x[...] = backend.upload(values)
        assert np.array_equal(function(x).get(), scaled(values))
    assert len(captures) == 1


def test_new_arrays_are_read_and_the_old_ones_left_alone(backend):
    function, hosts = compiled(backend, scaled), [X, -X, X * X, X[:7], X.astype("float32")]
    arrays = list(map(backend.upload, hosts))
    for host, array in [*zip(hosts, arrays, strict=True)] * 2:
        assert np.array_equal(function(array).get(), scaled(host))
    assert all(map(np.array_equal, map(backend.download, arrays), hosts))


def test_another_array_at_an_old_address_is_read_as_it_is(backend):
    function, x = compiled(backend, scaled), backend.upload(X)
    for part in (np.s_[:512], np.s_[::2], np.s_[:100]):
        assert np.array_equal(function(x[part]).get(), scaled(X[part]))
    address = x.data.ptr
    function(x)
    del x
    whole = backend.upload(X.astype("int64"))
    assert whole.data.ptr == address
    assert np.array_equal(function(whole).get(), scaled(X))


def test_new_scalar_values_are_used(backend, captures):
    function, x = compiled(backend, lambda x, factor: x * factor), backend.upload(X.astype("f4"))
    for factor in (2.0, 3.0, np.float64(3), 0.0, -0.0, float("nan"), float("nan")):
        assert repr(function(x, factor).get()[0]) == repr(np.float32(1) * factor)
    assert len(captures) == 6


def test_arrays_and_numbers_inside_objects_are_followed(backend, captures):
    function = compiled(backend, lambda state: {"all": Pair(state.u * state.rate, state.u.sum())})
    state = State(backend.upload(X), 2.0)
    for u, rate in ((X, 2.0), (X, 3.0), (-X, 3.0)):
        state.u, state.rate = backend.upload(u), rate
        for _ in range(2):
            pair = function(state)["all"]
            assert (pair.double.get().tolist(), float(pair.total)) == (list(u * rate), u.sum())
            del pair
    assert len(captures) == 3


def test_an_output_that_is_still_held_keeps_its_values(backend):
    function, x, held = compiled(backend, scaled), backend.upload(X), []
    for step in range(4):
        x[...] = step
        held.append(function(x)[3:5])
    assert [each.get()[0] for each in held] == [scaled(step) for step in range(4)]


def test_holding_the_last_output_needs_only_two_graphs(backend, captures):
    function, x = compiled(backend, scaled), backend.upload(X)
    for _ in range(6):
        last = function(x)
    assert (len(captures), last.get().tolist()) == (2, list(scaled(X)))


def test_a_caller_that_would_time_only_captures_is_refused(backend):
    function, x = compiled(backend, scaled), backend.upload(X)
    with pytest.raises(Unsupported, match="each call needs a new CUDA graph"):
        [function(x) for _ in range(50)]


def test_a_graphs_memory_is_not_handed_out_again(backend):
    cupy, function, x = backend._cupy, compiled(backend, scaled), backend.upload(X)
    function(x)
    cupy.get_default_memory_pool().free_all_blocks()
    others = [cupy.asarray(-X) for _ in range(20)]
    assert np.array_equal(function(x).get(), scaled(X))
    assert all(np.array_equal(each.get(), -X) for each in others)


def test_the_memory_of_a_finished_size_is_given_back(backend):
    pool, function = backend._cupy.get_default_memory_pool(), compiled(backend, scaled)
    gc.collect()
    before, large = pool.used_bytes(), np.ones(2**16)
    # A temporary's memory serves a later one, so three results need only two blocks.
    assert backend.allocated_by(function, (backend.upload(large),)) == 2 * large.nbytes
    function(backend.upload(X))
    assert pool.used_bytes() - before == 3 * X.nbytes


def test_each_call_writes_to_its_input_once(backend, captures):
    function, x = compiled(backend, in_place), backend.upload(X)
    results = [function(x) for _ in range(3)]
    assert np.array_equal(x.get(), X + 3)
    assert ({each.data.ptr for each in results}, len(captures)) == ({x.data.ptr}, 1)


def test_outputs_may_be_views_constants_and_numbers(backend):
    function = compiled(backend, lambda x: (x[::-2], TABLE[5:], (x * 2)[::-1], x.shape[0]))
    for values in (X, -X):
        *arrays, length = function(backend.upload(values))
        expected = values[::-2], TABLE[5:], (values * 2)[::-1]
        assert all(map(np.array_equal, map(backend.download, arrays), expected))
        assert length == len(X)


@lru_cache
def _weights():
    return np.asarray([2.0])


def test_a_cache_that_the_first_call_fills_is_no_obstacle(backend):
    function = compiled(backend, lambda x: x * _weights())
    assert np.array_equal(function(backend.upload(X)).get(), 2 * X)


def multiplies(x):
    square = x[:4][None] * x[:4][:, None]
    return square @ square


def reads_on_the_host(x):
    return x * float(x.sum())


def copies_from_the_host(x):
    return x[:2] * np.asarray([1.0, 2.0])


def _count():
    calls.append(1)
    return len(calls)


def counts_its_calls(x):
    return x * _count()


def keeps_its_result(x):
    global kept
    kept = x * 2
    return kept


@pytest.mark.parametrize(
    ("function", "cause", "has_a_line"),
    [
        (multiplies, "cuBLAS", True),
        (reads_on_the_host, "reads a value on the host", True),
        (copies_from_the_host, "copies values from the host", True),
        (counts_its_calls, "changes a Python variable", False),
        (keeps_its_result, "changes a Python variable", False),
        (lambda x: x[1:], "graph is empty", False),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_cupy_usable(backend, function, cause, has_a_line):
    x = backend.upload(X)
    with pytest.raises(Unsupported, match=cause) as refusal:
        compiled(backend, function)(x)
    assert refusal.value.remedy
    if has_a_line:
        code = function.__code__
        assert refusal.value.place == (code.co_filename, list(code.co_lines())[-1][2])
    assert np.array_equal(compiled(backend, scaled)(x).get(), scaled(X))


def test_a_function_that_rebinds_a_part_of_an_argument_is_refused(backend):
    def advance(state):
        state.u = state.u * state.rate

    with pytest.raises(Unsupported, match="changes a Python variable or object"):
        compiled(backend, advance)(State(backend.upload(X), 2.0))


def test_a_function_that_draws_is_refused(backend, tmp_path):
    def noisy(x):
        return x + np.random.default_rng().random(x.shape)

    reply = measure_own(backend, "cupy-graph", tmp_path, noisy, "n")
    assert (reply.status, "draws random numbers" in reply.reason) == ("unsupported", True)


@pytest.mark.parametrize("mode", ["resident", "roundtrip", "pinned"])
@pytest.mark.parametrize("function", [scaled, in_place])
def test_only_the_first_call_of_a_point_captures(
    backend, captures, monkeypatch, tmp_path, function, mode
):
    sample, counts = measure_point.sample_with_load, []

    def counted(*arguments):
        counts.append(len(captures))
        result = sample(*arguments)
        counts.append(len(captures))
        return result

    monkeypatch.setattr(measure_point, "sample_with_load", counted)
    reply = measure_own(backend, "cupy-graph", tmp_path, function, "n", mode=mode)
    assert (reply.status, reply.reason) == ("ok", None)
    assert counts[0] == counts[1] > 0


def test_a_queue_replays_one_graph_and_times_no_capture(backend, captures, monkeypatch, tmp_path):
    time_queue, counts = queues.time_queue, []

    def counted(call, length, *rest):
        before, seconds = len(captures), time_queue(call, length, *rest)
        counts.append((length, len(captures) - before))
        return seconds

    monkeypatch.setattr(queues, "time_queue", counted)
    measurer = measure_point.PointMeasurer(backend, References(tmp_path), lambda *phase: None)
    key = Key("cupy-graph", "triad", "float32", 1024, "resident")
    assert measurer.measure_time(MeasureTime(key, validate=True)).can_queue
    assert measurer.measure_queue(MeasureQueue(key, 32)).seconds > 0
    assert counts == [(32, 0), (32, 0)]


def test_a_point_that_is_spared_its_warm_up_still_captures_first(backend, tmp_path):
    measurer = measure_point.PointMeasurer(backend, References(tmp_path), lambda *phase: None)
    for size in (1024, 2048):
        key = Key("cupy-graph", "triad", "float32", size, "resident")
        assert measurer.measure_time(MeasureTime(key, validate=False, warms_up=False)).first_call_s


@pytest.mark.gpu
def test_a_wait_inside_a_capture_is_refused_and_leaves_cupy_usable(on_gpu):
    x, wait = on_gpu.upload(X), on_gpu._cupy.cuda.get_current_stream
    with pytest.raises(Unsupported, match="waits for the GPU"):
        on_gpu._switched(lambda x: (x * 2, wait().synchronize()))(x)
    assert np.array_equal(compiled(on_gpu, scaled)(x).get(), scaled(X))


@pytest.mark.gpu
def test_a_graph_keeps_more_fft_plans_than_cupys_cache_would(on_gpu):
    def spectra(x):
        return sum(np.fft.rfft(x[: 2 * n])[1] for n in range(8, 26))

    function, x = compiled(on_gpu, spectra), on_gpu.upload(X)
    for values in (X, X * X):
        x[...] = on_gpu.upload(values)
        np.testing.assert_allclose(function(x).get(), spectra(values))


@pytest.mark.gpu
@pytest.mark.parametrize(
    "name", ["dot", "stencil", "softmax", "fft", "recurrence", *graph.CupyGraphBackend.tuned_forms]
)
def test_built_in_kernels_are_valid_or_refused(on_gpu, tmp_path, name):
    measurer = measure_point.PointMeasurer(on_gpu, References(tmp_path), lambda *phase: None)
    for mode in on_gpu.modes:
        key = Key("cupy-graph", name, "float32", KERNELS[name].computation.sizes[1], mode)
        reply = measurer.measure_time(MeasureTime(key, validate=True))
        assert reply.status == ("unsupported" if name == "recurrence" else "ok"), reply.reason
