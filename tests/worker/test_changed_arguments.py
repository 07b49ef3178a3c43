"""What a function changes in its arguments is part of its result."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np
import pytest
from fakes import Gpu
from own import measure_own

from arraybench import kernel
from arraybench.errors import InputError
from arraybench.results.model import Status


@pytest.fixture
def on(opened, tmp_path):
    def run(name, function, args="", port=None, translates=True, **options):
        if port:
            function = kernel(function) if args else function
            function.on(name)(port)
        return measure_own(opened(name, translates), name, tmp_path, function, args, **options)

    return run


def smooth(now, after):
    after[1:-1] = (now[2:] + now[:-2]) / 2


def drift(x, v):
    x += 1e-6 * v
    return v.sum()


def into(a, out):
    np.sqrt(a, out)
    return out


def centred(x):
    x -= x.mean()
    return x / x.std()


@pytest.mark.parametrize("name", ["numpy", "numba", "torch-cpu"])
def test_a_function_that_returns_nothing_is_validated_by_what_it_changes(on, name):
    timing = on(name, smooth, "n n")
    assert (timing.status, timing.mutates) == (Status.OK, True)


def misses_an_edge(now, after):
    after[1:-2] = (now[2:-1] + now[:-3]) / 2


def slightly_off(now, after):
    after[1:-1] = (now[2:] + now[:-2]) / (2 + 1e-8)


def clobbers(now, after):
    smooth(now, after)
    now[0] = 0


def clobbers_large(now, after):
    smooth(now, after)
    now *= 1 + (len(now) > 80)


@pytest.mark.parametrize(
    ("function", "port", "named"),
    [
        (smooth, misses_an_edge, "the new value of after: off by"),
        (smooth, slightly_off, "the new value of after: off by 5e-07 %"),
        (smooth, lambda now, after: None, "left after as it was"),
        (smooth, lambda now, after: after * 2, "change in place after"),
        (smooth, clobbers, "changed now, which mine leaves as it is"),
        (smooth, clobbers_large, "changed now"),
        (drift, lambda x, v: v.sum(), "left x as it was"),
        (into, lambda a, out: np.sqrt(a), "did not write it into out"),
    ],
)
def test_a_port_that_is_wrong_in_an_argument_is_wrong(on, function, port, named):
    reply = on("numpy", function, "n n", port)
    assert reply.status is Status.WRONG
    assert named in reply.reason


def test_an_update_below_the_tolerance_is_still_required(on):
    reply = on("numpy", drift, "n n", lambda x, v: v.sum(), dtype="float32")
    assert reply.status is Status.WRONG


def test_jax_is_unsupported_for_an_update_that_it_drops_and_the_advice_works(on):
    reply = on("jax-cpu", centred, "n", translates=False)
    assert reply.status is Status.UNSUPPORTED
    assert "changes x in place" in reply.reason
    assert "return it too" in reply.reason

    def advised(x):
        x -= x.mean()
        return x / x.std(), x

    assert on("jax-cpu", advised, "n", translates=False).status is Status.OK


def test_a_port_for_jax_returns_the_new_values_after_its_results(on):
    assert on("jax-cpu", drift, "n n", lambda x, v: (v.sum(), x + 1e-6 * v)).status is Status.OK
    assert on("jax-cpu", drift, "n n", lambda x, v: (v.sum(), x + 2e-6 * v)).status is Status.WRONG
    assert "return its new value too" in on("jax-cpu", drift, "n n", lambda x, v: v.sum()).reason


@pytest.mark.parametrize("name", ["numpy", "jax-cpu"])
def test_a_variant_may_return_what_the_first_changes(on, name):
    def fresh(now, after):
        return np.concatenate((after[:1], (now[2:] + now[:-2]) / 2, after[-1:]))

    assert on(name, fresh, "n n", first=smooth).status is Status.OK


@dataclass
class Particles:
    x: np.ndarray
    v: np.ndarray
    time: float = 0.0

    def step(self):
        self.x = self.x + np.sin(self.v)
        self.time += 0.5


def particles(n, rng, dtype):
    return (Particles(*rng.random((2, n))),)


def advanced():
    return kernel(inputs=particles)(lambda p: p.step())


@pytest.mark.parametrize("name", ["numpy", "jax-cpu", "torch-cpu"])
def test_changed_attributes_are_results(on, name):
    assert on(name, advanced(), dtype="float32").status is Status.OK


def test_a_port_that_forgets_an_attribute_is_wrong(on):
    def port(p):
        p.x = p.x + np.sin(p.v)

    assert "left p.time as it was" in on("numpy", advanced(), port=port).reason


def test_every_call_gets_an_object_in_its_first_state(on):
    times = []

    def step(p):
        times.append(p.time)
        p.step()

    assert on("numpy", kernel(inputs=particles)(step)).status is Status.OK
    assert set(times) == {0.0}


@pytest.mark.parametrize("mode", ["roundtrip", "pinned"])
def test_a_round_trip_downloads_what_was_changed_and_no_other_argument(tmp_path, mode):
    downloads = []

    class Counting(Gpu):
        def download(self, array):
            downloads.append(array.values.size)
            return super().download(array)

        def download_into(self, array, buffer):
            downloads.append(array.values.size)
            super().download_into(array, buffer)

    def fill(a, out):
        out[:] = a.sum()

    function = kernel(fill)
    function.on("fake")(lambda a, out: out.values.fill(a.values.sum()))
    timing = measure_own(Counting(), "fake", tmp_path, function, "n 5", mode=mode)
    assert timing.status is Status.OK
    assert downloads[: len(timing.seconds)] == [5] * len(timing.seconds)


@pytest.mark.parametrize(
    "function", [lambda x: None, lambda x: str(x.sum()), lambda x: x.sort and ()]
)
def test_a_function_with_no_observable_effect_is_refused(on, function):
    with pytest.raises(InputError, match="no observable effect"):
        on("numpy", function, "n")


def test_an_output_array_may_be_left_unfilled_by_the_inputs(on):
    def inputs(n, rng, dtype):
        np.full(n, rng.random() + np.random.default_rng().random())  # leaves values on the heap
        return rng.random(n), np.empty(n)

    def first_half(a, out):
        assert not out.any()
        out[::2] = a[::2]

    assert on("numpy", kernel(inputs=inputs)(first_half)).status is Status.OK


def test_inputs_that_a_function_leaves_steady_still_expose_an_idle_port(on):
    def relaxed():
        return kernel(inputs=lambda n, rng, dtype: (np.ones(n), np.ones(n)))(smooth)

    assert on("numpy", relaxed()).status is Status.OK
    assert "left after as it was" in on("numpy", relaxed(), port=lambda now, after: None).reason


def test_pytorch_writes_only_where_a_ufunc_is_told_to(on):
    def masked(x, out):
        np.log(x, out=out, where=x > 0.5)
        np.divide(1, x, out=out, where=x < 0.2)

    assert on("torch-cpu", masked, "n n").status is Status.OK


def test_state_that_is_no_result_is_renewed_for_every_call(on):
    seen = []

    def lazily(job):
        seen.append((job["state"], len(job["queue"])))
        job["state"] = "done"
        return job["queue"].pop() * 2

    def inputs(n, rng, dtype):
        return ({"state": "new", "queue": [rng.random(n)]},)

    def flagged(job):
        seen.append((job["state"], 1))
        job["state"] = "done"
        return job["queue"][0] * 2

    for function in (lazily, flagged):
        assert on("numpy", kernel(inputs=inputs)(function)).status is Status.OK
    assert set(seen) == {("new", 1)}


def test_a_timer_is_no_result_and_another_attribute_is_not_the_ports_to_change(on):
    def timed(p):
        p.x = p.x * 2
        p.time += perf_counter()

    def port(p):
        p.v = p.v * 2
        return p.x * 2

    assert on("jax-cpu", kernel(inputs=particles)(timed)).status is Status.OK
    assert "changed p.v" in on("jax-cpu", kernel(inputs=particles)(timed), port=port).reason
