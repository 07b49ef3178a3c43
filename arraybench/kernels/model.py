"""What a kernel is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = tuple[Array, ...]
# Arrays, and plain values that every backend takes as they are.
Arguments = tuple[Any, ...]

# A prime, so that vector lanes and tiles leave a remainder, and small, so that rounding is too.
ODD_SIZE = 67


@dataclass(frozen=True)
class Tolerance:
    """By dtype. It replaces the default limits, at every size."""

    rtol: Mapping[str, float] = field(default_factory=dict)
    atol: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Computation:
    """A result to compute. Its kernels are ways to it, and share inputs and a reference."""

    name: str
    inputs: Callable[[int, np.random.Generator, str], Arguments]
    reference: Callable[..., Any]
    sizes: tuple[int, ...]
    dtypes: tuple[str, ...]
    odd_size: int = ODD_SIZE
    tolerance: Tolerance = field(default_factory=Tolerance)
    # Known to be well conditioned and to keep its dtype, so NumPy need not be run in that dtype.
    well_behaved: bool = False
    # Of a well behaved one's outputs, from that of its inputs.
    output_dtype: Callable[[str], str] = lambda dtype: dtype
    # "tf32" or "bfloat16". Only a backend that offers that arithmetic runs it.
    precision: str | None = None
    # float32 inputs of a size, whose result is the first of them in true float32 but not in TF32.
    tf32_probe: Callable[[int], Arrays] | None = None


@dataclass(frozen=True, kw_only=True)
class CountedComputation(Computation):
    """One whose work is known, so that its speed can be held against a ceiling."""

    flops: Callable[[int], int]
    # Of its input arrays. Their values are read, and those of the outputs written, once each.
    shapes: Callable[[int], list[tuple[int, ...]]]
    values_out: Callable[[int], int]
    # Times that they go through memory, where each step needs all of the last one's result.
    passes: int = 1
    # Values in the plain form's temporaries, where those outgrow its inputs and outputs.
    scratch_values: Callable[[int], int] = lambda size: 0
    # What a size measures, for the axes of charts.
    size_is: str = "size"

    def values_in(self, size: int) -> int:
        return sum(map(math.prod, self.shapes(size)))

    def elements(self, size: int) -> int:
        return self.values_in(size) + self.values_out(size)


@dataclass(frozen=True)
class Kernel:
    name: str
    function: Callable[..., Any]
    computation: Computation
    # The default ladder ends where a call is predicted to take longer than this, at its size.
    slowest_call_s: Callable[[int], float] = lambda size: 0.5
    # Those of a run that names none. None for all that a backend has.
    modes: tuple[str, ...] | None = None
    # The plain kernel that this is a tuned form of, and that runs where a backend has no such form.
    form_of: str | None = None
    # How many steps it takes at a size, each of which needs the one before.
    steps: Callable[[int], int] = lambda size: 1
    # A user's: what a library cannot run is then no fault of the adapter's.
    is_users: bool = False
    # Hand-written for the backend at hand, and called as given.
    port: Callable[..., Any] | None = None


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)
