"""NumPy: every kernel runs as written."""

from typing import Any

import numpy as np

from arraybench.adapter.base import Description, Function
from arraybench.adapter.precompile import StartsAhead
from arraybench.adapter.tracing import traced_peak

from ..support import blas_versions, where_is


class NumpyBackend(StartsAhead):
    """The adapter for NumPy, which is the baseline."""

    # BLAS has no float16 routines, so NumPy falls back on a scalar loop.
    slow_dtypes = ("float16",)

    def open(self) -> Description:
        """Report NumPy's version and its BLAS."""
        return Description("CPU", {"numpy": np.__version__, **blas_versions()})

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return the function unchanged."""
        return function

    def device_of(self, array: Any) -> str:
        """Return "cpu" for a NumPy value, and name the library of any other."""
        return where_is(array)

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and return its peak bytes as `tracemalloc` sees them."""
        return traced_peak(lambda: function(*arguments))[1]
