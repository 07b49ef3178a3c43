"""A time that is not of the user's work is never ranked."""

import distorted
import numpy as np
import pytest
from own import measure_own

from arraybench.protocol import Files, SearchSizes
from arraybench.results.model import Status
from arraybench.user.building import build_kernel
from arraybench.worker.size_search import search_sizes

UNUSED, CONSTANT = "does not reach the result", "work on constants once"


@pytest.mark.parametrize(
    ("backend", "name", "cause", "line"),
    [
        ("numba", "dead_loop", UNUSED, "total += (1.0"),
        ("numba", "overwritten", UNUSED, "total = math.exp"),
        ("numba", "dead_helper", UNUSED, "lost += _distance"),
        ("jax-cpu", "unused", UNUSED, "field = np.exp"),
        ("jax-cpu", "half_unused", UNUSED, "return x * 2, np.exp"),
        ("jax-cpu", "repeated", UNUSED, "y = np.exp(x) * x"),
        ("jax-cpu", "constant_ones", CONSTANT, "np.ones"),
        ("jax-cpu", "constant_in_python", CONSTANT, "range(5000)"),
        ("jax-cpu", "dead_loop", UNUSED, "total += (1.0"),
        ("jax-cpu", "dead_helper", UNUSED, "if i != j"),
        ("jax-cpu", "same_in_each_step", "repeats unchanged", "total += np.exp"),
    ],
)
def test_removed_work_is_named_and_unranked(opened, tmp_path, backend, name, cause, line):
    timing = measure_own(opened(backend), backend, tmp_path, getattr(distorted, name), "n", 64)
    assert (timing.status, timing.cautions) == (Status.INACCURATE, [timing.reason])
    assert cause in timing.reason
    assert line in timing.reason


@pytest.mark.parametrize("function", [distorted.constant_sum, distorted.constant_matrix])
def test_work_on_a_constant_array_is_unranked_only_if_xla_folds_it(opened, tmp_path, function):
    """JAX 0.12 passes large constants as arguments, and earlier versions fold them."""
    backend = opened("jax-cpu")
    program = backend.compile("mine", function, "float64").lower(np.ones(64)).compile().as_text()
    timing = measure_own(backend, "jax-cpu", tmp_path, function, "n", 64)
    assert (timing.status is Status.OK) == ("exponential(" in program)
    assert (timing.status is Status.OK) != (CONSTANT in "".join(timing.cautions))


@pytest.mark.parametrize(
    ("backend", "name"),
    [
        ("numpy", "dead_loop"),
        ("jax-cpu-eager", "unused"),
        ("numba", "idle_guard"),
        ("numba", "empty_search"),
        ("numba", "through_views"),
        ("jax-cpu", "grid"),
        ("jax-cpu", "triangle"),
        ("jax-cpu", "masked_steps"),
        ("jax-cpu", "weights"),
    ],
)
def test_work_that_is_really_done_draws_no_caution(opened, tmp_path, backend, name):
    timing = measure_own(opened(backend), backend, tmp_path, getattr(distorted, name), "n", 64)
    assert (timing.status, timing.cautions) == (Status.OK, [])


def stored(function):
    kernel = build_kernel("mine", function, ["n"], "numpy")
    request = SearchSizes("mine", [1024], has_gpu=False, timeout_s=60)
    return search_sizes(kernel, request, lambda *phase: None, lambda: Files({}, {})).stored


@pytest.mark.parametrize("key", distorted.storing())
def test_a_stored_result_is_noticed_whatever_its_key(key):
    assert stored(distorted.storing()[key]).startswith("later calls return a stored result")


def test_a_stored_table_is_no_stored_result():
    assert stored(distorted.with_a_table()) is None
