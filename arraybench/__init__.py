"""Which array library is fastest, and from what size the GPU beats the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arraybench.adapter.base import (
        Backend,
        Description,
        Edit,
        RemovedWork,
        Unavailable,
        Unsupported,
    )
    from arraybench.adapter.rebind import rebind
    from arraybench.analysis.crossover import find_crossover
    from arraybench.api import compare
    from arraybench.user.declare import kernel

__all__ = [
    "Backend",
    "Description",
    "Edit",
    "RemovedWork",
    "Unavailable",
    "Unsupported",
    "compare",
    "find_crossover",
    "kernel",
    "rebind",
]
_HOMES = {
    "compare": "api",
    "find_crossover": "analysis.crossover",
    "kernel": "user.declare",
    "rebind": "adapter.rebind",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, since every worker and `--help` import this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'adapter.base')}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
