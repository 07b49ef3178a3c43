"""What a kernel is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = tuple[Array, ...]


@dataclass(frozen=True)
class Computation:
    """A result to compute. Its kernels are ways to it, and share inputs and a reference."""

    name: str
    inputs: Callable[[int, np.random.Generator, str], Arrays]
    reference: Callable[..., Any]
    sizes: tuple[int, ...]
    dtypes: tuple[str, ...]
    flops: Callable[[int], int]
    # Values read and written, once each.
    values_in: Callable[[int], int]
    values_out: Callable[[int], int]
    # float32 inputs of a size, whose result is the first of them in true float32 but not in TF32.
    tf32_probe: Callable[[int], Arrays] | None = None
    # What a size measures, for the axes of charts.
    size_is: str = "size"

    def elements(self, size: int) -> int:
        return self.values_in(size) + self.values_out(size)


@dataclass(frozen=True)
class Kernel:
    name: str
    function: Callable[..., Any]
    computation: Computation
    # The default ladder ends where a call is predicted to take longer than this, at its size.
    slowest_call_s: Callable[[int], float] = lambda size: 0.5
