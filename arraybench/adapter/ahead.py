"""What the built-in adapters can do before their turn, in a run that prepares side by side."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from arraybench.adapter.base import Backend, Function


class StandsBy(Backend, ABC):
    """Once open and prepared it holds little memory and no core, so it may wait beside others."""


class CompilesOnce(StandsBy, ABC):
    """One call of a kernel, on the CPU, fills its disk cache for every size."""


class CompilesEachShape(StandsBy, ABC):
    @abstractmethod
    def lower(self, function: Function, arguments: tuple[Any, ...]) -> Callable[[], Any]:
        """Start to compile for arguments like these. Returns the rest, which any thread may do."""


def traits_of(backend: Backend) -> list[str]:
    kinds = (StandsBy, CompilesOnce, CompilesEachShape)
    return [kind.__name__ for kind in kinds if isinstance(backend, kind)]
