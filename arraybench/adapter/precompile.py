"""What the built-in adapters can do before their turn, in a run that prepares side by side."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from arraybench.adapter.base import Backend, Function


class StartsAhead(Backend, ABC):
    """Once open and prepared it holds little memory and no core, so it may wait beside others."""

    # For workers that only compile, of which several share the device.
    sharing_variables: ClassVar[dict[str, str]] = {}


class CompilesOnce(StartsAhead, ABC):
    """One small call of a kernel fills its disk cache for every size."""


class CompilesEachShape(StartsAhead, ABC):
    @abstractmethod
    def precompile(self, function: Function, arguments: tuple[Any, ...]) -> None:
        """Compile for arguments of these shapes and dtypes, without a call."""


def abilities_of(backend: Backend) -> list[str]:
    kinds = (StartsAhead, CompilesOnce, CompilesEachShape)
    return [kind.__name__ for kind in kinds if isinstance(backend, kind)]
