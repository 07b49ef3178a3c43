"""Results are headed with the dtype that really ran, and each measurement is made once."""

import numpy as np
import pytest

from arraybench.user.building import build_kernel
from arraybench.worker.headings import dtypes_that_run
from arraybench.worker.validation.reference import by_numpy, make_inputs


@pytest.mark.parametrize(
    ("words", "dtypes"),
    [
        ("n n:index", ["float32", "float64"]),
        ("n:complex n:int", ["complex64", "complex128"]),
        ("n,n:uint8 n:bool", ["uint8"]),
        ("n:float32 n:float64", ["float64"]),
        ("a=n b=n", ["float32"]),
    ],
)
def test_the_heading_is_the_dtype_of_the_arrays(words, dtypes):
    def function(a, b):
        return np.ones(3, np.float32)

    computation = build_kernel("f", function, words.split(), "numpy").computation
    inputs = make_inputs(computation, "float64", computation.odd_size, seed=1)
    assert dtypes_that_run(computation, inputs, by_numpy(computation, inputs)) == dtypes
