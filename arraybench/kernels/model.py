"""The types that define a kernel and the computation that it performs."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from arraybench.dtypes import DEFAULT_DTYPES
from arraybench.modes import MODES

Array = NDArray[Any]
Arrays = tuple[Array, ...]
# Arrays, and plain values that every backend takes as they are.
Arguments = tuple[Any, ...]
# An argument's position, and then the attributes, keys and positions that lead to a part of it.
Path = list[int | str]

# The strict check's size: a prime, so vector lanes leave a remainder, and small, to limit rounding.
ODD_SIZE = 67


@dataclass(frozen=True)
class Tolerance:
    """Limits by dtype, which replace the default limits of validation at every size."""

    rtol: Mapping[str, float] = field(default_factory=dict)
    atol: Mapping[str, float] = field(default_factory=dict)


class Trial(TypedDict):
    """The fields of a user's `Computation` that its first trial on NumPy finds out."""

    odd_size: int
    changes: list[Path]
    returned_changes: list[Path]
    returns_objects: bool
    result_count: int
    is_steady: bool
    changes_objects: bool
    draws: bool
    varying: list[Path]
    outline: tuple[list[str | None], list[str]] | None


@dataclass(frozen=True, kw_only=True)
class Computation:
    """A result to compute. Its kernels share its inputs and its reference.

    The defaults assume nothing of the code, so validation has to find everything out.
    """

    name: str
    inputs: Callable[[int, np.random.Generator, str], Arguments]
    reference: Callable[..., Any]
    sizes: tuple[int, ...]
    dtypes: tuple[str, ...] = DEFAULT_DTYPES
    odd_size: int = ODD_SIZE
    # Validation calls this before each call of the reference, since the timeout limits each one.
    begin_step: Callable[[], None] = lambda: None
    # Its inputs do not depend on the size, as with real data, so `sizes` has one entry.
    has_one_size: bool = False
    # Each of its sizes stands for one call in a script.
    is_captured: bool = False
    # The numbers among its arguments that differ between a script's calls, and so are no constants.
    varying: list[Path] = field(default_factory=list)
    # The parts of its arguments that it changes, which are results, and those that it also returns.
    changes: list[Path] = field(default_factory=list)
    returned_changes: list[Path] = field(default_factory=list)
    # It changes something in its objects, which need not be a result, such as a flag.
    changes_objects: bool = False
    # The arguments that a variant alone has, such as its own object, which it may change freely.
    own_arguments: list[Path] = field(default_factory=list)
    # It returns something other than arrays and numbers in tuples, lists and dicts, such as None.
    returns_objects: bool = False
    # The number of arrays and numbers that it returns or changes, at its odd size.
    result_count: int = 0
    # It writes back the values that its inputs had, so the strict check perturbs them.
    is_steady: bool = False
    # It draws random numbers from NumPy's generators.
    draws: bool = False
    # For captured calls, which can be slow: each result's dtype, and the changed arguments' names.
    outline: tuple[list[str | None], list[str]] | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    # The dtype of its outputs, from that of its inputs. Without it, NumPy is run to find out.
    output_dtype: Callable[[str], str] | None = None
    # It has one right answer, which rounding barely moves, so no noise is allowed for.
    well_conditioned: bool = False
    # It does not write to its inputs, so its reference needs no copy of them.
    keeps_inputs: bool = False
    # It reads no value on the host, so each of its outputs must be an array on the device.
    stays_on_device: bool = False
    # "tf32" or "bfloat16". Only a backend that offers that arithmetic runs it.
    precision: str | None = None
    # The kernel and dtype of the exact result that its reduced precision approximates.
    exact: tuple[str, str] | None = None
    # Makes float32 inputs whose result equals the first of them in true float32, but not in TF32.
    tf32_probe: Callable[[int], Arrays] | None = None


@dataclass(frozen=True, kw_only=True)
class CountedComputation(Computation):
    """A computation whose work is counted, so that its speed can be compared with a ceiling."""

    flops: Callable[[int], int]
    # The shapes of its input arrays. Each input value is read once, and each output written once.
    shapes: Callable[[int], list[tuple[int, ...]]]
    values_out: Callable[[int], int]
    # How often the data goes through memory, unless several steps are fused into one pass.
    passes: int = 1
    # The number of values in the plain kernel's temporaries, if those outgrow its other arrays.
    scratch_values: Callable[[int], int] = lambda size: 0
    # What a size measures, for the axes of charts.
    size_is: str = "size"
    # Sizes above its range, which a GPU needs to get past its launch cost. asv measures them there.
    gpu_sizes: tuple[int, ...] = ()

    output_dtype: Callable[[str], str] | None = lambda dtype: dtype
    well_conditioned: bool = True
    keeps_inputs: bool = True
    stays_on_device: bool = True

    @property
    def asv_sizes(self) -> tuple[int, ...]:
        """Return the sizes that asv lists."""
        return self.sizes + self.gpu_sizes

    def values_in(self, size: int) -> int:
        """Count the values in its inputs."""
        return sum(map(math.prod, self.shapes(size)))

    def elements(self, size: int) -> int:
        """Count the values in its inputs and outputs together."""
        return self.values_in(size) + self.values_out(size)


@dataclass(frozen=True)
class Kernel:
    """One implementation of a computation, written in NumPy."""

    name: str
    function: Callable[..., Any]
    computation: Computation
    # The default size range ends where a call is predicted to take longer than this.
    slowest_call_s: Callable[[int], float] = lambda size: 0.5
    # The modes of a run that names none.
    modes: tuple[str, ...] = MODES
    # The plain kernel that this is a tuned form of, and that runs where a backend has no such form.
    form_of: str | None = None
    # Its sequential steps, for each unit of size if they grow. None if they are not counted.
    steps: int | None = 1
    steps_grow: bool = False
    # True for a user's function: its other forms are attached ports, not the adapters' versions.
    takes_ports: bool = False
    # The port for the backend at hand, which is called as given.
    port: Callable[..., Any] | None = None

    @property
    def is_variant(self) -> bool:
        """Tell whether it is a user's function that is validated against another of theirs."""
        return self.takes_ports and self.function is not self.computation.reference

    @property
    def adapter_name(self) -> str:
        """Return the name by which adapters choose their own version of the kernel."""
        return f"user:{self.name}" if self.takes_ports else self.name


def is_array(value: Any) -> bool:
    """Tell a NumPy array from a plain value among a kernel's arguments."""
    return isinstance(value, np.ndarray)


def on_arrays(change: Callable[[Array], Any], arguments: Arguments) -> Arguments:
    """Apply `change` to each NumPy array among the arguments."""
    return tuple([change(each) if isinstance(each, np.ndarray) else each for each in arguments])
