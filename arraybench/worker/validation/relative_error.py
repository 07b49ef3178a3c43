"""Measure how far one array is from another."""

import math

import numpy as np

from arraybench.kernels.model import Array
from arraybench.parallel import in_threads

_CHUNK = 2**16


def relative_error(output: Array, expected: Array, atol: float = 0.0) -> float:
    """Return the largest relative error of any element, beyond `atol`.

    Elements near zero are held to 1 % of the mean magnitude. It is infinite unless the shapes
    agree, and the places and kinds of the values that are not finite.
    """
    if output.shape != expected.shape:
        return math.inf
    output, expected = output.reshape(-1), expected.reshape(-1)
    wide = np.result_type(output, expected, np.float64)
    # Chunks that fit the cache are quicker than whole-array temporaries.
    chunks = [slice(start, start + _CHUNK) for start in range(0, expected.size, _CHUNK)]

    @np.errstate(all="ignore")
    def size_of(chunk: slice) -> float:
        return float(np.abs(expected[chunk]).sum())

    magnitude = sum(in_threads(size_of, chunks))
    if not math.isfinite(magnitude) and not (finite := np.isfinite(expected)).all():
        alike = np.array_equal(output[~finite], expected[~finite], equal_nan=True)
        return relative_error(output[finite], expected[finite], atol) if alike else math.inf
    floor = 0.01 * magnitude / max(expected.size, 1) if math.isfinite(magnitude) else 0.0

    @np.errstate(all="ignore")
    def error_in(chunk: slice) -> float:
        difference = np.abs(np.subtract(output[chunk], expected[chunk], dtype=wide))
        if atol:
            difference -= atol
        scale = np.abs(expected[chunk].astype(wide, copy=False))
        difference /= np.maximum(scale, floor or 1e-100, out=scale)
        return float(difference.max())

    error = float(np.max([0.0, *in_threads(error_in, chunks)]))
    return math.inf if math.isnan(error) else error
