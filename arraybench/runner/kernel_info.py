"""What planning needs to know of a kernel. The parent has this, and never a user's code."""

from collections.abc import Callable
from dataclasses import dataclass

from arraybench.dtypes import DTYPES
from arraybench.extrapolation import extrapolate
from arraybench.kernels.model import Kernel
from arraybench.kernels.registry import COMPUTATIONS, KERNELS
from arraybench.protocol import Profile

# On a ladder that was found, a backend is followed to calls this slow, or this many times NumPy's.
_SLOWEST_CALL_S = 0.25
_SLOWEST_FACTOR = 4
# The backend's copies, the reference's, and the outputs of both.
_COPIES = 3


@dataclass(frozen=True)
class KernelInfo:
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


def from_profile(profile: Profile, name: str) -> KernelInfo:
    seconds, peak = (
        extrapolate(profile.tried, each) for each in (profile.seconds, profile.peak_bytes)
    )

    def slowest_call_s(size: int) -> float:
        return max(_SLOWEST_CALL_S, _SLOWEST_FACTOR * seconds(size))

    return KernelInfo(
        name,
        tuple(profile.dtypes),
        tuple(profile.sizes),
        profile.tried[0],
        seconds,
        lambda size, dtype: _COPIES * peak(size),
        None if profile.sizes_given else slowest_call_s,
        profile.fault,
    )


def _built_in(kernel: Kernel) -> KernelInfo:
    counted = COMPUTATIONS[kernel.computation.name]

    def memory_bytes(size: int, dtype: str) -> float:
        # Each value: on the host, in the library's copy or temporary, and in the float64 reference.
        kept = counted.elements(size) * (2 * DTYPES[dtype].width_bytes + 8)
        # The reference is the plain form in float64, whichever kernel is measured.
        return kept + 8 * counted.scratch_values(size)

    size_range = counted.sizes
    return KernelInfo(
        counted.name,
        counted.dtypes,
        size_range,
        size_range[0],
        counted.flops,
        memory_bytes,
        kernel.slowest_call_s,
        modes=kernel.modes,
    )


BUILT_IN = {name: _built_in(kernel) for name, kernel in KERNELS.items()}
