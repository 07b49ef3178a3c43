"""The interface between the engine and one array library on one device."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from arraybench.modes import CPU, RESIDENT

Function = Callable[..., Any]


class Unavailable(Exception):
    """The backend cannot run on this machine. The message gives the cause and the remedy."""


class Unsupported(Exception):
    """The library cannot express this kernel or dtype. The message is the cause, in a sentence.

    `remedy` says how else to write it. `place` is a file and line, where no traceback shows them.
    """

    def __init__(
        self, cause: str, remedy: str | None = None, place: tuple[str, int] | None = None
    ) -> None:
        super().__init__(cause)
        self.remedy = remedy
        self.place = place


@dataclass(frozen=True)
class Description:
    device_name: str
    versions: dict[str, str]
    settings: dict[str, str] = field(default_factory=dict)
    # A GPU's last-level cache, where the library knows it.
    cache_bytes: int | None = None


class Backend(ABC):
    """One library on one device. The defaults suit a synchronous library on NumPy arrays.

    An adapter's module leaves its library unimported until `open`, so that `environment` takes
    effect and a missing library becomes a reason instead of a traceback.
    """

    device: ClassVar[str] = CPU
    modes: ClassVar[tuple[str, ...]] = (RESIDENT,)
    # Dtypes that the library emulates. A speed-up over them is marked as against a slow path.
    slow_dtypes: ClassVar[tuple[str, ...]] = ()
    # False where a call returns only once its work is done, which spares the loop a `wait`.
    asynchronous: ClassVar[bool] = False
    # True where a compiled function takes NumPy arrays, and uploads them quicker than `upload`.
    uploads_arguments: ClassVar[bool] = False
    # True where no kernel can write to its inputs, which spares the check.
    immutable_arrays: ClassVar[bool] = False
    # Why an output can come back in a wider dtype than its inputs, and what to do about it.
    promotion_advice: ClassVar[str] = "look for a constant or an array of that dtype in the kernel"
    # What a reader should know of its times for a user's function that was not ported.
    caveat: ClassVar[str | None] = None
    # The kernels such as "triad_tuned" that it has a form of. For the others it runs the plain one.
    tuned_forms: ClassVar[tuple[str, ...]] = ()

    def environment(self, cache: Path) -> dict[str, str]:
        """Variables to set before `open`. Every disk cache belongs under `cache`."""
        return {}

    @abstractmethod
    def open(self) -> Description:
        """Import the library and start the device, or raise `Unavailable`."""

    def costly_versions(self) -> dict[str, str]:
        """Versions that it would warm a first call to ask for. No timing follows this call."""
        return {}

    @abstractmethod
    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return the library's form of a plain NumPy function, or raise `Unsupported`."""

    def compile_with_constants(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """The same, where the arguments at the positions `constants` are plain Python values."""
        return self.compile(kernel, function, dtype)

    def offers(self, precision: str) -> bool:
        """Whether it has "tf32" or "bfloat16" products, for `matmul_tf32` and `matmul_bf16`."""
        return False

    def explain(self, error: Exception) -> Unsupported | None:
        """A better account than the library's own of why it refused a user's function."""
        return None

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        """The likely cause and remedy, should this kernel's first call run out of time."""
        return None

    def upload(self, array: NDArray[Any]) -> Any:
        return array

    def wait(self, outputs: Any) -> None:
        """Return once `outputs`, an array or a tuple of arrays, are ready."""
        if self.asynchronous:
            raise NotImplementedError("an asynchronous backend must define wait()")

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def restore_dtypes(self, function: Function, arguments: tuple[Any, ...], outputs: Any) -> Any:
        """Outputs in the dtypes they were computed in, where the library returns Python numbers."""
        return outputs

    def device_of(self, array: Any) -> str:
        """Where an output really lives: "cpu" or "gpu"."""
        return "cpu"

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and count the values that left the library for the host meanwhile."""
        return 0

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int | None:
        """The most bytes that a call holds at once on the device, outputs included, inputs not.

        The function has run before on these arguments. None where the library cannot tell.
        """
        return None

    def pinned_like(self, array: NDArray[Any]) -> NDArray[Any]:
        """An unfilled page-locked host array. Needed for the mode "pinned" only."""
        raise Unsupported("the adapter has no page-locked buffers")

    def download_into(self, array: Any, buffer: NDArray[Any]) -> None:
        """Copy to a buffer from `pinned_like`. Needed for the mode "pinned" only."""
        raise Unsupported("the adapter has no page-locked buffers")

    def is_out_of_memory(self, error: Exception) -> bool:
        return isinstance(error, MemoryError)
