"""Base classes for adapters that can start and compile in parallel, before they are timed."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from arraybench.adapter.base import Backend, Function


class StartsAhead(Backend, ABC):
    """An adapter whose worker may start early, since idle it holds little memory and no core."""

    # Modules that are slow to import and touch no device. Later rounds' workers import them early.
    modules: ClassVar[tuple[str, ...]] = ()
    # Variables that make a worker take the device's memory only as it needs it.
    sharing_variables: ClassVar[dict[str, str]] = {}


class CompilesOnce(StartsAhead, ABC):
    """An adapter for which one small call of a kernel fills the disk cache for every size."""


class CompilesEachShape(StartsAhead, ABC):
    """An adapter that compiles a kernel again for each shape of its arguments."""

    @abstractmethod
    def precompile(self, function: Function, arguments: tuple[Any, ...]) -> None:
        """Compile for arguments of these shapes and dtypes, without a call."""

    def set_up_compiler(self) -> float:
        """Do what only the first compilation with empty caches does, and return its seconds."""
        return 0.0


class TunesOnDevice(CompilesEachShape, ABC):
    """An adapter whose compiler times candidates on the device, which other work would disturb."""


def abilities_of(backend: Backend) -> list[str]:
    """Return the names of this module's base classes that a backend derives from."""
    kinds = (StartsAhead, CompilesOnce, CompilesEachShape, TunesOnDevice)
    return [kind.__name__ for kind in kinds if isinstance(backend, kind)]
