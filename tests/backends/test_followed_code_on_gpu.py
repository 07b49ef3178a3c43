"""The followed code of `test_followed_code`, on the GPU libraries."""

import decorated
import numpy as np
import objects
import pytest
import scipy.sparse
from same import assert_same

pytestmark = pytest.mark.gpu
X = np.linspace(0.1, 0.9, 6)
SHIFT = scipy.sparse.csr_matrix(np.eye(6, k=1))


@pytest.mark.parametrize("name", ["cupy", "jax-gpu", "torch-gpu"])
@pytest.mark.parametrize("function", [*objects.FUNCTIONS, *decorated.FUNCTIONS])
def test_followed_code_runs_on_the_gpu(opened, name, function):
    assert_same(opened(name), function, X)


def test_cupy_vectorizes_a_scalar_function_that_branches(opened):
    assert_same(opened("cupy"), lambda x: decorated.clamp(x), X)


def test_a_constant_sparse_matrix_becomes_cupys(opened):
    assert_same(opened("cupy"), lambda x: SHIFT @ x, X)


def test_pytorch_counts_a_histogram_on_the_gpu(opened):
    assert_same(opened("torch-gpu"), lambda x: np.histogram(x, bins=5, range=(0, 0.55)), X)
