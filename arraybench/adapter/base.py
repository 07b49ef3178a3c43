"""The interface between arraybench and one array library on one device."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from arraybench.modes import CPU, RESIDENT

Function = Callable[..., Any]


class Unavailable(Exception):
    """The backend cannot run on this machine. The message gives the cause and the remedy."""


class Unsupported(Exception):
    """The library cannot express this kernel or dtype. The message is the cause, in a sentence.

    `remedy` says how else to write it. `place` is the file and line, if no traceback shows them.
    """

    def __init__(
        self, cause: str, remedy: str | None = None, place: tuple[str, int] | None = None
    ) -> None:
        super().__init__(cause)
        self.remedy = remedy
        self.place = place


@dataclass(frozen=True)
class Description:
    """The device, versions and settings that a backend reports once it is open."""

    device_name: str
    versions: dict[str, str]
    settings: dict[str, str] = field(default_factory=dict)
    # A GPU's last-level cache, where the library knows it.
    cache_bytes: int | None = None


@dataclass(frozen=True)
class RemovedWork:
    """A line whose work a compiler leaves out of each call, or does once for a whole loop."""

    cause: Literal["unused", "constant", "repeated"]
    place: tuple[str, int] | None


@dataclass(frozen=True)
class Edit:
    """A line of a user's code that the adapter translated, and that the user would have to edit."""

    # The file, and the first line of the statement.
    place: tuple[str, int]
    # Why the library cannot run it as it is, in a short sentence without a full stop.
    cause: str
    # The code to write in its place, in the library's idiom.
    replacement: str


class Backend(ABC):
    """One library on one device. The defaults suit a synchronous library on NumPy arrays.

    An adapter's module leaves its library unimported until `open`, so that `environment` takes
    effect and a missing library becomes a reason instead of a traceback.
    """

    device: ClassVar[str] = CPU
    modes: ClassVar[tuple[str, ...]] = (RESIDENT,)
    # Dtypes that the library emulates. A speed-up over them is marked as against a slow path.
    slow_dtypes: ClassVar[tuple[str, ...]] = ()
    # False if a call returns only when its work is done, so that the timing loop can skip `wait`.
    asynchronous: ClassVar[bool] = False
    # True if a function captures its call for arrays at given addresses, and then replays it into
    # the same outputs, as a CUDA graph does. `wait` must then wait for the whole device.
    replays_calls: ClassVar[bool] = False
    # True where a compiled function takes NumPy arrays, and uploads them quicker than `upload`.
    uploads_arguments: ClassVar[bool] = False
    # True if no kernel can write to its inputs, so that the check for that can be skipped.
    immutable_arrays: ClassVar[bool] = False
    # True if a compiled function takes containers and objects. Otherwise it is given the arrays in
    # them, and puts them together inside the compiled call.
    takes_objects: ClassVar[bool] = False
    # True where NumPy's own arrays are used, so that a structured dtype may work.
    takes_any_dtype: ClassVar[bool] = False
    # Why an output can come back in a wider dtype than its inputs, and what to do about it.
    promotion_advice: ClassVar[str] = "look for a constant or an array of that dtype in the kernel"
    # A caution for the report, about its times for a user's function that has no port.
    caveat: ClassVar[str | None] = None
    # The tuned kernels that it implements, such as "triad_tuned". It runs the others as written.
    tuned_forms: ClassVar[tuple[str, ...]] = ()
    # The backend that this one adds one switch to, and that switch as a user would name it.
    switch_of: ClassVar[str | None] = None
    switch: ClassVar[str | None] = None
    # The worker clears this before `open` if a user's code must run as it is, or not at all.
    translates: bool = True

    def environment(self, cache: Path) -> dict[str, str]:
        """Return the variables to set before `open`. Every disk cache belongs under `cache`."""
        return {}

    @abstractmethod
    def open(self) -> Description:
        """Import the library and start the device, or raise `Unavailable`."""

    def costly_versions(self) -> dict[str, str]:
        """Return the versions whose look-up would warm a first call. Nothing is timed after it."""
        return {}

    @abstractmethod
    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return the library's form of a plain NumPy function, or raise `Unsupported`."""

    def compile_with_constants(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Compile as `compile` does, given the positions of arguments that are plain values."""
        return self.compile(kernel, function, dtype)

    def compile_with_draws(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Compile a function that draws random numbers. `constants` may be empty."""
        if constants:
            return self.compile_with_constants(kernel, function, dtype, constants)
        return self.compile(kernel, function, dtype)

    def counterpart(self, function: Function, value: Any) -> Any:
        """Convert a part of an object for a compiled `function`, if the adapter `takes_objects`.

        The part is an uploaded array, a class, a function or a random generator.
        """
        convert: Function = getattr(function, "counterpart", lambda same: same)
        return convert(value)

    def sparse_matrix(self, matrix: Any) -> Any:
        """Return the library's sparse matrix for SciPy's, given as `SparseParts` of its arrays."""
        raise Unsupported("the adapter has no sparse matrices")

    def same_draws(self) -> AbstractContextManager[None]:
        """Return a context in which compiled functions draw the numbers that NumPy would."""
        return nullcontext()

    def shares_draws(self) -> bool:
        """Tell whether the last call under `same_draws` drew the very numbers of NumPy."""
        return False

    def offers(self, precision: str) -> bool:
        """Tell whether the library has matrix products in `precision`: "tf32" or "bfloat16"."""
        return False

    def explain(self, error: Exception) -> Unsupported | None:
        """Explain plainly why the library refused a user's function, or return None if unknown."""
        return None

    def edits(self, function: Function, arguments: tuple[Any, ...]) -> list[Edit]:
        """List the lines that were translated so that a compiled function could make this call.

        The call has been made before. This may make it again, and so change the arguments.
        """
        return []

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        """Return the likely cause and remedy if this kernel's first call times out, or None."""
        return None

    def upload(self, array: NDArray[Any]) -> Any:
        """Return a NumPy array as one of the library's arrays, on its device."""
        return array

    def upload_strided(self, array: NDArray[Any]) -> Any | None:
        """Upload an array that is not in C order with its strides, or return None if it cannot."""
        uploaded = self.upload(array)
        return uploaded if getattr(uploaded, "strides", None) == array.strides else None

    def wait(self, outputs: Any) -> None:
        """Return once `outputs`, an array or a tuple of arrays, are ready."""
        if self.asynchronous:
            raise NotImplementedError("an asynchronous backend must define wait()")

    def download(self, array: Any) -> NDArray[Any]:
        """Return one of the library's arrays as a NumPy array, on the host."""
        return np.asarray(array)

    def download_all(self, arrays: tuple[Any, ...]) -> list[NDArray[Any]]:
        """Download two or more outputs of one call, together if the library has a way to."""
        return [self.download(array) for array in arrays]

    def restore_dtypes(self, function: Function, arguments: tuple[Any, ...], outputs: Any) -> Any:
        """Give outputs that came back as Python numbers the dtypes that they were computed in."""
        return outputs

    def device_of(self, array: Any) -> str:
        """Return the device that an output is really on: "cpu" or "gpu"."""
        return "cpu"

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and count the values that the library copied to the host during it."""
        return 0

    def removed_work(
        self,
        function: Function,
        arguments: tuple[Any, ...],
        written: Function,
        small: tuple[Any, ...],
    ) -> RemovedWork | None:
        """Name a line if the compiler takes half or more of a user's work out of this call.

        `written` is the function before compilation, and `small` are NumPy arguments for it.
        """
        return None

    def race_in(self, written: Function, small: tuple[Any, ...]) -> str | None:
        """Describe a race in a loop that the user has marked as parallel, if one is found.

        The arguments are as for `removed_work`, and the search may change `small`.
        """
        return None

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int | None:
        """Return the peak bytes that a call holds on the device, counting outputs but not inputs.

        The function has run before on these arguments. Return None if the library cannot tell.
        """
        return None

    def pinned_like(self, array: NDArray[Any]) -> NDArray[Any]:
        """Return an unfilled page-locked host array like `array`, for the mode "pinned"."""
        raise Unsupported("the adapter has no page-locked buffers")

    def download_into(self, array: Any, buffer: NDArray[Any]) -> None:
        """Copy an array into a buffer from `pinned_like`, for the mode "pinned"."""
        raise Unsupported("the adapter has no page-locked buffers")

    def is_out_of_memory(self, error: Exception) -> bool:
        """Tell whether an error means that the host or the device ran out of memory."""
        return isinstance(error, MemoryError)
