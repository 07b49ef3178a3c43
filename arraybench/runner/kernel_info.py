"""What the parent knows of each kernel. It plans from this, and never runs a user's code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from arraybench.dtypes import DTYPES
from arraybench.kernels import CORE
from arraybench.kernels.model import CountedComputation, Kernel
from arraybench.kernels.registry import COMPUTATIONS, KERNELS
from arraybench.modes import MODES
from arraybench.protocol import Failure
from arraybench.results.model import Origin
from arraybench.results.work import KernelTraits, Work
from arraybench.user.source import Source


@dataclass(frozen=True, kw_only=True)
class KernelInfo:
    """What planning and recording need to know of one kernel."""

    computation: str
    traits: KernelTraits
    dtypes: tuple[str, ...]
    sizes: tuple[int, ...]
    modes: tuple[str, ...] = MODES
    # Where to start timing when a larger size has nothing to be predicted from.
    smallest: int
    # In proportion to the time of a call, and never less at a larger size.
    relative_time: Callable[[int], float]
    memory_bytes: Callable[[int, str], float]
    # The default size range ends before a call this slow. None where the kernel names its sizes.
    slowest_call_s: Callable[[int], float] | None
    # Its FLOPs and shapes at any size, where they are counted.
    counts: CountedComputation | None = None
    # A call this slow is to be expected from NumPy's own time, and is worth up to the timeout.
    expected_call_s: Callable[[int], float] = lambda size: 0.0
    # The seconds that the first of a user's variants needs to validate a result.
    reference_s: Callable[[int], float] = lambda size: 0.0
    # Why no point can be measured, whatever the backend.
    fault: Failure | None = None
    # Why no point can be validated or ranked, if later calls return a stored result.
    stored: str | None = None

    def work(self, size: int, dtype: str) -> Work | None:
        """Count the FLOPs and bytes of one call, if the kernel says how."""
        if (counts := self.counts) is None:
            return None
        width = DTYPES[dtype].width_bytes
        moved = width * counts.values_in(size), width * counts.values_out(size)
        return Work(counts.flops(size), *moved, counts.passes, width * counts.scratch_values(size))


@dataclass(frozen=True)
class KernelSet:
    """The kernels that a run can choose from."""

    infos: Mapping[str, KernelInfo]
    # The kernels of a run that names none.
    default: tuple[str, ...]
    # The code that workers must load for them, and its description for the record.
    source: Source | None = None
    origin: Origin | None = None


def _info_of(kernel: Kernel) -> KernelInfo:
    counts = COMPUTATIONS[kernel.name]

    def memory_bytes(size: int, dtype: str) -> float:
        # Each value: on the host, in the library's copy or temporary, and in the float64 reference.
        kept = counts.elements(size) * (2 * DTYPES[dtype].width_bytes + 8)
        # The reference is the plain form in float64, whichever kernel is measured.
        return kept + 8 * counts.scratch_values(size)

    traits = KernelTraits(
        size_is=counts.size_is,
        form_of=kernel.form_of,
        precision=counts.precision,
        exact=counts.exact,
        steps=kernel.steps,
        steps_grow=kernel.steps_grow,
        trivial_size=max(counts.odd_size, counts.sizes[0]),
    )
    return KernelInfo(
        computation=counts.name,
        traits=traits,
        dtypes=counts.dtypes,
        sizes=counts.sizes,
        modes=kernel.modes,
        smallest=counts.sizes[0],
        relative_time=counts.flops,
        memory_bytes=memory_bytes,
        slowest_call_s=kernel.slowest_call_s,
        counts=counts,
    )


BUILT_IN = KernelSet({name: _info_of(kernel) for name, kernel in KERNELS.items()}, CORE)
