"""Unmodified functions on the real libraries."""

import re

import numpy as np
import ordinary
import pytest
from fakes import Gpu
from numpy.lib.stride_tricks import sliding_window_view
from own import measure_own

from arraybench import kernel
from arraybench.results.model import Status

BACKENDS = ["numpy", "numba", "jax-cpu", "torch-cpu"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def measure(opened, tmp_path):
    return lambda name, *how, **more: measure_own(opened(name), name, tmp_path, *how, **more)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "function", [*ordinary.EVERYWHERE, *ordinary.LIMITS], ids=lambda f: f.__name__
)
@pytest.mark.slow
def test_a_function_runs_unless_the_library_cannot_express_it(measure, backend, function):
    reply = measure(backend, function, ordinary.ARGS[function.__name__])
    if backend.partition("-")[0] in ordinary.LIMITS.get(function, ()):
        assert reply.status is Status.UNSUPPORTED
        assert reply.reason.startswith("ordinary.py, line ")
        assert reply.reason.endswith(f'@mine.on("{backend}")')
    else:
        assert (reply.status, reply.reason) == (Status.OK, None)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.slow
def test_a_function_that_changes_its_input_needs_an_edit_where_arrays_cannot(measure, backend):
    reply = measure(backend, ordinary.changes_its_input, "n,3")
    assert (reply.status, bool(reply.edits)) == (Status.OK, backend == "jax-cpu")


def centred(x):
    return x - x.mean(axis=0, keepdims=True)


def calls_a_helper(x):
    return 2 * centred(x)


def masks(x):
    return x[x > 0.5].sum()


def branches(x):
    return x if x.sum() > 0 else -x


def windows(x):
    return sliding_window_view(x, 2, axis=0)


def interpolates(x):
    return np.interp(x, x.min() + np.arange(2), np.arange(2))


@pytest.mark.parametrize(
    ("backend", "function", "line", "cause", "way_out"),
    [
        ("jax-cpu", ordinary.assigns, "y[0] = 0", "cannot be assigned to", "x.at[i].set(v)"),
        ("jax-cpu", masks, "x[x > 0.5]", "boolean mask", "np.where"),
        ("jax-cpu", branches, "if x.sum() > 0", "cannot test array values", "lax.cond"),
        ("numba", calls_a_helper, "x.mean(axis=0, keepdims=True)", "the keyword", "as a loop"),
        ("torch-cpu", windows, "view(x, 2", "no counterpart of numpy.lib.stride_tricks", "a port"),
        ("torch-cpu", interpolates, "np.interp(", "no counterpart of numpy.interp", "a port"),
    ],
)
def test_a_limit_comes_with_the_line_the_cause_and_the_way_out(
    opened, tmp_path, backend, function, line, cause, way_out
):
    adapter = opened(backend, translates=backend == "torch-cpu")
    reply = measure_own(adapter, backend, tmp_path, function, "n,3")
    assert reply.status is Status.UNSUPPORTED
    assert reply.reason.index(line) < reply.reason.index(cause) < reply.reason.index(way_out)
    assert len(re.sub(r" Translation is off.*?help\.", "", reply.reason)) < 300


def test_without_jit_jax_can_branch_and_mask(measure):
    assert measure("jax-cpu-eager", branches, "n").status is Status.OK
    assert measure("jax-cpu-eager", masks, "n").status is Status.OK


def differs_on_tensors(x):
    spread = np.array([x.std(), x.var(axis=0).sum(), x.max(axis=1).mean(), x.size])
    return spread, x[::-1].cumsum(), 2**-x / (x > 0.5).sum(), np.count_nonzero(x > 0.5) / 7


def test_torch_keeps_numpys_meaning_where_tensors_differ(measure):
    assert measure("torch-cpu", differs_on_tensors, "n,3").status is Status.OK


def test_a_port_that_raises_has_failed_and_is_not_merely_unsupported(measure):
    declared = kernel(args="n")(masks)
    declared.on("jax")(lambda x: x.no_such_method())
    reply = measure("jax-cpu", declared)
    assert reply.status is Status.FAILED
    assert "the port for jax-cpu: test_ordinary_code.py, line" in reply.reason


def test_a_port_cannot_return_another_librarys_unfinished_array(measure, opened):
    declared = kernel(args="n")(lambda x: x + 1)
    declared.on("numba")(lambda x: opened("jax-cpu").upload(x) + 1)
    assert "on the device of jaxlib" in measure("numba", declared).reason


def test_an_adapters_own_fault_is_not_blamed_on_the_function(tmp_path):
    reply = measure_own(Gpu(), "fake", tmp_path, lambda a, b: a + b, "n 1.5")
    assert reply.status is Status.FAILED


def sums_rows(x):
    return x.sum(-1)


def test_numba_loads_a_function_again_together_with_the_routines_that_it_calls(opened):
    from arraybench.backends.numba import cache

    backend, x = opened("numba"), np.ones((2, 3))
    first, second = (backend.compile("other", sums_rows, "float64") for _ in range(2))
    assert list(first(x)) == [3, 3]
    before = len(cache._loaded)
    assert list(second(x)) == [3, 3]
    assert (bool(first.stats.cache_hits), bool(second.stats.cache_hits)) == (False, True)
    assert any("array_sum" in each.name for each in list(cache._loaded.values())[before:])


def test_two_lambdas_on_one_line_are_not_cached_as_one(opened):
    backend, x = opened("numba"), np.ones(2)
    functions = [lambda x: x * 2, lambda x: x * 3]
    assert [backend.compile("other", f, "float64")(x)[0] for f in functions] == [2, 3]
