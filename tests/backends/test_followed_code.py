"""Classes, decorated helpers, installed packages and Array API code, on the real libraries."""

import numpy as np
import objects
import pytest


@pytest.fixture(params=["jax-cpu", "torch-cpu"])
def backend(request, opened):
    return opened(request.param)


def leaves(outputs):
    return (
        [x for each in outputs for x in leaves(each)]
        if isinstance(outputs, tuple | list)
        else [outputs]
    )


def assert_same(backend, function, *arguments):
    """Check that each output is the library's own array, and has NumPy's values."""
    compiled = backend.compile("mine", function, "float64")
    given = (backend.upload(each) if isinstance(each, np.ndarray) else each for each in arguments)
    outputs = leaves(compiled(*given))
    for output, expected in zip(outputs, leaves(function(*arguments)), strict=True):
        assert isinstance(output, type(backend.upload(np.ones(1))))
        np.testing.assert_allclose(backend.download(output), expected, strict=True)


X = np.linspace(0.1, 0.9, 6)


@pytest.mark.parametrize("function", objects.FUNCTIONS)
def test_the_methods_of_a_users_class_use_the_library(backend, function):
    assert_same(backend, function, X)
