"""NumPy: every kernel runs as written."""

from typing import Any

import numpy as np

from arraybench.adapter.base import Description, Function
from arraybench.adapter.precompile import StartsAhead
from arraybench.adapter.tracing import traced_peak

from ..support import blas_versions, where_is


class NumpyBackend(StartsAhead):
    # BLAS has no float16 routines, so NumPy falls back on a scalar loop.
    slow_dtypes = ("float16",)

    def open(self) -> Description:
        return Description("CPU", {"numpy": np.__version__, **blas_versions()})

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        return function

    def device_of(self, array: Any) -> str:
        return where_is(array)

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int:
        return traced_peak(lambda: function(*arguments))[1]
