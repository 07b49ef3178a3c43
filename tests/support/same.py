"""Compare a function on a backend with the same function on NumPy."""

import numpy as np


def leaves(outputs):
    return (
        [x for each in outputs for x in leaves(each)]
        if isinstance(outputs, tuple | list)
        else [outputs]
    )


def assert_same(backend, function, *arguments):
    """Check that each output is the library's own array, and has NumPy's values."""
    compiled = backend.compile("mine", function, "float64")
    given = (backend.upload(each.copy()) for each in arguments)
    outputs = leaves(compiled(*given))
    for output, expected in zip(outputs, leaves(function(*map(np.copy, arguments))), strict=True):
        assert isinstance(output, type(backend.upload(np.ones(1))))
        assert backend.device_of(output) == backend.device
        np.testing.assert_allclose(backend.download(output), expected, rtol=1e-6, strict=True)
