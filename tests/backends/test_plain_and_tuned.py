"""A plain kernel runs no substitute, and each library's primitives run under the tuned names."""

import numpy as np
import pytest

from arraybench.adapter.registry import load_backend
from arraybench.kernels.registry import KERNELS
from arraybench.worker.validation.reference import make_inputs
from arraybench.worker.validation.tolerances import STRICT

gpu, slow = pytest.mark.gpu, pytest.mark.slow
WITH_PRIMITIVES = ("softmax", "attention", "histogram")
TORCH = ["torch-cpu", pytest.param("torch-gpu", marks=gpu)]


def prepared(backend, name, dtype="float32", size=67):
    """A kernel as the backend runs it, its arguments, and NumPy's result in float64."""
    kernel = KERNELS[name]
    inputs = make_inputs(kernel.computation, dtype, size, seed=1)
    expected = kernel.function(*(each.astype("float64") for each in inputs))
    function = backend.compile(name, kernel.function, dtype)
    return function, tuple(map(backend.upload, inputs)), expected


@pytest.mark.parametrize("name", TORCH)
@pytest.mark.parametrize(
    ("kernel", "primitive"),
    [("softmax", "softmax"), ("attention", "scaled_dot_product"), ("histogram", "histc")],
)
def test_pytorch_calls_a_primitive_only_under_the_tuned_name(opened, name, kernel, primitive):
    backend = opened(name)
    from torch.overrides import TorchFunctionMode

    def called_by(form):
        class Noting(TorchFunctionMode):
            def __torch_function__(self, function, types, args=(), kwargs=None):
                names.append(function.__name__)
                return function(*args, **kwargs or {})

        (function, arguments, _), names = prepared(backend, form), []
        with Noting():
            function(*arguments)
        return " ".join(names)

    plain = called_by(kernel)
    assert primitive in called_by(f"{kernel}_tuned")
    assert primitive not in plain
    assert "softmax" not in plain


def test_pytorchs_histogram_for_a_gpu_puts_an_edge_in_the_bin_above_it(opened):
    backend = opened("torch-cpu")
    from arraybench.backends.torch.kernels import histogram_by_bincount

    edges = np.linspace(0, 1, 1025, dtype="float32")
    x = np.concatenate([edges, np.nextafter(edges[1::3], np.float32(0))])
    counts = backend.download(histogram_by_bincount(backend.upload(x)))
    assert counts.tolist() == KERNELS["histogram"].function(x).tolist()


@pytest.mark.parametrize(
    "name", [*TORCH, "jax-cpu", *(pytest.param(each, marks=gpu) for each in ("cupy", "jax-gpu"))]
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_both_forms_keep_the_precision_of_their_dtype(opened, name, dtype):
    backend = opened(name)
    tuned = [form for form in backend.tuned_forms if KERNELS[form].form_of in WITH_PRIMITIVES]
    assert "attention_tuned" in tuned
    for form in (*tuned, *(KERNELS[each].form_of for each in tuned)):
        function, arguments, expected = prepared(backend, form, dtype)
        result = function(*arguments)
        assert backend.device_of(result) == backend.device, form
        found = backend.download(result)
        assert found.dtype == dtype or expected.dtype.kind == "i", form
        np.testing.assert_allclose(found, expected, STRICT[dtype], err_msg=form)


@pytest.mark.parametrize("name", ["numpy", "numba", "jax-cpu", "jax-cpu-eager", "torch-cpu"])
def test_a_backend_declares_exactly_the_tuned_forms_that_it_has(opened, name):
    backend = opened(name)

    def has_its_own(kernel):
        def unused(*arguments):
            raise AssertionError

        function = backend.compile(kernel, unused, "float32")
        inner = getattr(function, "py_func", function)
        # PyTorch's NumPy layer wraps a function that it has no version of.
        return inner.__name__ not in ("unused", "on_tensors")

    forms = [each for each in KERNELS if KERNELS[each].form_of]
    assert set(filter(has_its_own, forms)) == set(backend.tuned_forms)


@gpu
def test_cupy_declares_exactly_the_tuned_forms_that_it_has():
    from arraybench.backends.cupy import kernels, tuned

    own = {name for name in (*kernels.OVERRIDES, *tuned.BUILDERS) if name.endswith("_tuned")}
    assert own == set(load_backend("cupy").tuned_forms)


@slow
def test_numba_runs_attention_with_the_edits_that_a_users_softmax_gets(opened):
    backend = opened("numba", translates=False)
    function, arguments, expected = prepared(backend, "attention")
    assert function.py_func.__code__ is KERNELS["attention"].function.__code__
    result = function(*arguments)
    assert result.dtype == "float32"
    np.testing.assert_allclose(result, expected, STRICT["float32"])

    softmax, (scores,) = function.py_func.__globals__["softmax"], prepared(backend, "softmax")[1]
    as_users = opened("numba").compile("user:softmax", KERNELS["softmax"].function, "float32")
    assert np.array_equal(softmax(scores), as_users(scores))
    assert backend.edits(softmax, (scores,)) == backend.edits(as_users, (scores,)) != []
