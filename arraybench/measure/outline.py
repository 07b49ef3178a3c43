"""What planning needs to know of a kernel. The parent has this, and never a user's code."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from arraybench.kernels import COMPUTATIONS, KERNELS
from arraybench.kernels.dtypes import width_of
from arraybench.kernels.model import Kernel

# On a ladder that was found, a backend is followed to calls this slow, or this many times NumPy's.
_SLOWEST_CALL_S = 0.25
_SLOWEST_FACTOR = 4
# The backend's copies, the reference's, and the outputs of both.
_COPIES = 3
_STEEPEST = 6


@dataclass(frozen=True)
class Outline:
    computation: str
    dtypes: tuple[str, ...]
    sizes: tuple[int, ...]
    # Where to start timing when a larger size has nothing to be predicted from.
    smallest: int
    # In proportion to the time of a call, and never less at a larger size.
    work: Callable[[int], float]
    memory_bytes: Callable[[int, str], float]
    # None where the sizes were asked for by name.
    slowest_call_s: Callable[[int], float] | None
    # Why every point is wrong, whatever the backend.
    fault: str | None = None
    modes: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Profile:
    """What a survey found out about a user's function."""

    sizes: list[int]
    sizes_given: bool
    dtypes: list[str]
    odd_size: int
    # NumPy's time and peak of memory at each size that was tried.
    tried: list[int]
    seconds: list[float]
    peak_bytes: list[float]
    fault: str | None

    def outline(self, name: str) -> Outline:
        seconds, peak = (continued(self.tried, each) for each in (self.seconds, self.peak_bytes))

        def slowest_call_s(size: int) -> float:
            return max(_SLOWEST_CALL_S, _SLOWEST_FACTOR * seconds(size))

        return Outline(
            name,
            tuple(self.dtypes),
            tuple(self.sizes),
            self.tried[0],
            seconds,
            lambda size, dtype: _COPIES * peak(size),
            None if self.sizes_given else slowest_call_s,
            self.fault,
        )


def continued(sizes: Sequence[int], values: Sequence[float]) -> Callable[[int], float]:
    """A rising curve through measurements. Beyond them it keeps its last power, 1 at least."""
    x = np.log(sizes)
    y = np.log(list(accumulate((max(value, 1e-9) for value in values), max)))
    earlier = max((i for i, size in enumerate(sizes) if 2 * size <= sizes[-1]), default=None)
    power = 1.0 if earlier is None else (y[-1] - y[earlier]) / (x[-1] - x[earlier])
    power = min(max(power, 1.0), _STEEPEST)
    return lambda size: math.exp(
        np.interp(math.log(size), x, y) + power * max(0.0, math.log(size) - x[-1])
    )


def _built_in(kernel: Kernel) -> Outline:
    counted = COMPUTATIONS[kernel.computation.name]

    def memory_bytes(size: int, dtype: str) -> float:
        # Each value: on the host, in the library's copy or temporary, and in the float64 reference.
        kept = counted.elements(size) * (2 * width_of(dtype) + 8)
        # The reference is the plain form in float64, whichever kernel is measured.
        return kept + 8 * counted.scratch_values(size)

    ladder = counted.sizes
    return Outline(
        counted.name,
        counted.dtypes,
        ladder,
        ladder[0],
        counted.flops,
        memory_bytes,
        kernel.slowest_call_s,
        modes=kernel.modes,
    )


BUILT_IN = {name: _built_in(kernel) for name, kernel in KERNELS.items()}
