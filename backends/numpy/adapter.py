"""NumPy: every kernel runs as written."""

import numpy as np

from arraybench.adapter.base import Description, Function
from arraybench.adapter.precompile import StartsAhead

from ..support import OnNumpyArrays, blas_versions


class NumpyBackend(OnNumpyArrays, StartsAhead):
    """The adapter for NumPy, which is the baseline."""

    # BLAS has no float16 routines, so NumPy falls back on a scalar loop.
    slow_dtypes = ("float16",)

    def open(self) -> Description:
        """Report NumPy's version and its BLAS."""
        return Description("CPU", {"numpy": np.__version__, **blas_versions()})

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return the function unchanged."""
        return function

    def shares_draws(self) -> bool:
        """Return True, since the draws are NumPy's own."""
        return True
