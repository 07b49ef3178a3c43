"""Functions that draw random numbers, validated on the real libraries."""

import drawing
import numpy as np
import pytest
from own import measure_own

from arraybench import kernel
from arraybench.results.model import Status

SLOW, GPU = pytest.mark.slow, pytest.mark.gpu
ALL = [*drawing.EVERYWHERE, *drawing.LIMITS]
# Compiling takes seconds, so the compilers get the functions that take a path of their own there.
ON_JAX = [drawing.seeded, drawing.cached, drawing.shuffled, drawing.by_python]
ON_NUMBA = [drawing.bit_generator, drawing.module_level, drawing.by_rejection]
ON_NUMBA += [drawing.random_state, drawing.bound_method, drawing.generator_with_arrays]
CASES = [
    *(("torch-cpu", each, ()) for each in drawing.EVERYWHERE[:3]),
    *(("torch-cpu", each, SLOW) for each in ALL[3:]),
    *(("jax-cpu", each, SLOW) for each in ON_JAX),
    *(("numba", each, SLOW) for each in ON_NUMBA),
    *((name, each, GPU) for name in ("cupy", "torch-gpu") for each in ALL),
]


@pytest.fixture
def measure(opened, tmp_path):
    return lambda name, *how, **more: measure_own(opened(name), name, tmp_path, *how, **more)


@pytest.mark.parametrize(
    ("backend", "function"),
    [pytest.param(b, f, marks=marks, id=f"{b}-{f.__name__}") for b, f, marks in CASES],
)
def test_a_function_that_draws_is_valid_or_gets_advice(measure, backend, function):
    reply = measure(backend, function, "n", size=67)
    limited, advice = drawing.LIMITS.get(function, (None, None))
    if backend == limited:
        assert reply.status is Status.UNSUPPORTED
        assert reply.reason.startswith("drawing.py, line ")
        assert advice in reply.reason
    else:
        assert (reply.status, reply.reason) == (Status.OK, None)


@pytest.mark.parametrize(
    ("backend", "mode"),
    [
        ("torch-cpu", "resident"),
        pytest.param("jax-cpu", "resident", marks=SLOW),
        pytest.param("numba", "resident", marks=SLOW),
        pytest.param("cupy", "roundtrip", marks=GPU),
        pytest.param("torch-gpu", "pinned", marks=GPU),
    ],
)
def test_a_generator_can_be_an_argument(measure, backend, mode):
    @kernel(inputs=lambda n, rng, dtype: (rng.random(n), np.random.default_rng()))
    def jittered(x, rng):
        return x + rng.normal(0.0, 0.1, x.shape)

    reply = measure(backend, jittered, size=67, mode=mode)
    assert (reply.status, reply.reason) == (Status.OK, None)


def noise(count):
    return np.random.default_rng(7).standard_normal(count)


@pytest.mark.parametrize("backend", ["torch-cpu", pytest.param("jax-cpu", marks=SLOW)])
def test_the_timed_call_draws_the_librarys_numbers_and_not_numpys(opened, backend):
    backend = opened(backend)
    compiled = backend.compile_with_draws("user:noise", noise, "float64", (0,))
    with backend.same_draws():
        assert np.array_equal(backend.download(compiled(5)), noise(5))
    assert not np.isin(backend.download(compiled(5)), noise(5)).any()


@SLOW
def test_jax_cannot_make_the_draws_when_it_compiles(opened):
    backend = opened("jax-cpu")
    compiled = backend.compile_with_draws("user:noise", noise, "float64", (0,))
    assert len(compiled.trace(5000).jaxpr.jaxpr.invars) == 1
    assert backend.removed_work(compiled, (5000,), noise, (67,)) is None
    assert backend.allocated_by(compiled, (5000,)) >= 8 * 5000


@SLOW
def test_numbas_cache_keeps_no_address_of_a_global_generator(opened):
    backend = opened("numba")
    backend.compile_with_draws("user:mine", drawing.module_level, "float64", ())(np.ones(3))
    assert not list(backend._cache.glob("*.compiled"))
