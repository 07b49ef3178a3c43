"""CuPy's tuned stencil, around the borders of its tiles and of its launches."""

import numpy as np
import pytest

from arraybench.kernels.stencil import stencil
from arraybench.worker.validation.tolerances import STRICT

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_any_number_of_steps_on_plates_of_one_tile_and_of_many(opened, dtype):
    backend, rng = opened("cupy"), np.random.default_rng(0)
    tuned = backend.compile("stencil_tuned", stencil, dtype)
    # A tile stores 48 × 112 values, and a plate beyond 104 × 232 has one that touches no edge.
    for shape in ((48, 112), (49, 113), (104, 232), (105, 236), (1, 300), (300, 2), (211, 467)):
        plate = rng.uniform(1, 2, shape).astype(dtype)
        placed = backend.upload(plate)
        for steps in (7, 8, 9, 16, 17, 33):
            expected = stencil(plate.astype("float64"), steps)
            np.testing.assert_allclose(tuned(placed, steps).get(), expected, STRICT[dtype])
        assert np.array_equal(placed.get(), plate)
