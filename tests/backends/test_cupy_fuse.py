"""`cupy.fuse` fuses a whole function, or the function is refused in plain words."""

import numpy as np
import pytest
from own import measure_own

from arraybench.adapter.base import Unsupported
from arraybench.kernels.registry import KERNELS
from arraybench.protocol import MeasureTime
from arraybench.results.model import Key
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.validation.reference import References

pytestmark = pytest.mark.gpu
X = np.linspace(1, 2, 1024)
calls = []


@pytest.fixture(scope="module")
def backend(opened):
    return opened("cupy-fuse")


def compiled(backend, function):
    return backend.compile("other", function, "float64")


def test_a_fused_function_has_no_temporaries_and_uses_new_scalars(backend):
    function = compiled(backend, lambda x, factor: np.sqrt(x + 1) * factor + x * x)
    x = backend.upload(X)
    for factor in (2.0, 3.0):
        np.testing.assert_allclose(function(x, factor).get(), np.sqrt(X + 1) * factor + X * X)
    assert backend.allocated_by(function, (x, 2.0)) == X.nbytes


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, n: x - x.max(keepdims=True), "keepdims"),
        (lambda x, n: x[1:] - x[:-1], "a part of an array"),
        (lambda x, n: x[x > 1.5], "a part of an array"),
        (lambda x, n: x if n else -x, "cannot branch"),
        (lambda x, n: sum(x * i for i in range(n)), "count up to it"),
        (lambda x, n: x / x.shape[0], "the shape of an array"),
        (lambda x, n: x / len(x), "the shape of an array"),
        (lambda x, n: sum(x), "loop over it"),
        (lambda x, n: x * X, "does not come from the arguments"),
        (lambda x, n: x @ x, "only elementwise operations"),
        (lambda x, n: np.sort(x), "only elementwise operations"),
    ],
)
def test_a_refusal_names_its_line_and_leaves_cupy_usable(backend, function, cause):
    x, code = backend.upload(X), function.__code__
    with pytest.raises(Unsupported, match=cause) as refusal:
        compiled(backend, function)(x, 3)
    assert refusal.value.place == (code.co_filename, code.co_firstlineno)
    assert np.array_equal((x + x).get(), 2 * X)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (lambda n: np.ones(n) * 2, lambda x: (3,), "unfused"),
        (lambda pair: pair[0] + pair[1], lambda x: ([x, x],), "unfused"),
        (lambda x, pair: x + pair[0], lambda x: (x, [x, x]), "only arrays and numbers"),
        (lambda x: {"double": 2 * x}, lambda x: (x,), "return only an array"),
        (lambda x: calls.append(1) or x * len(calls), lambda x: (x,), "changes a Python variable"),
    ],
)
def test_a_function_that_would_not_run_as_one_kernel_is_refused(
    backend, function, arguments, cause
):
    with pytest.raises(Unsupported, match=cause):
        compiled(backend, function)(*arguments(backend.upload(X)))


def test_a_function_that_draws_is_refused(backend, tmp_path):
    reply = measure_own(backend, "cupy-fuse", tmp_path, lambda x: x + np.random.rand(), "n")  # noqa: NPY002
    assert (reply.status, "draws random numbers" in reply.reason) == ("unsupported", True)


@pytest.mark.parametrize("name", ["triad", "black_scholes", "pairwise", "stencil", "softmax"])
def test_built_in_kernels_are_valid_or_refused(backend, tmp_path, name):
    measurer = PointMeasurer(backend, References(tmp_path), lambda *phase: None)
    for mode in backend.modes:
        key = Key("cupy-fuse", name, "float32", KERNELS[name].computation.sizes[0], mode)
        reply = measurer.measure_time(MeasureTime(key, validate=True))
        expected = "unsupported" if name in ("stencil", "softmax") else "ok"
        assert reply.status == expected, reply.reason
