"""Describe the library that code is rebound to."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function

# Returns the counterpart of any object.
Swap = Callable[[Any], Any]
# The attribute in which a swapped class keeps the class that it stands for.
ORIGINAL = "__rebound_from__"


@dataclass(frozen=True)
class Target:
    """A library and its adapter's hooks, which `rebind` describes."""

    library: Any
    compile_each: Function | None
    upload: Function | None
    scipy: Callable[[], ModuleType] | None
    random: Function | None
    vectorize: Function | None
    eagerly: Callable[[], AbstractContextManager[Any]]
    native: Function | None
    translate: Function | None

    @property
    def name(self) -> str:
        """Return the library's name, for messages."""
        return getattr(self.library, "__name__", "the library")


def is_library_array(value: Any) -> bool:
    """Tell whether a value is an array of any library but NumPy."""
    is_array = hasattr(value, "shape") and hasattr(value, "dtype") and not hasattr(value, ORIGINAL)
    return is_array and not isinstance(value, np.ndarray | np.generic | type)


def is_plain(value: Any) -> bool:
    """Tell whether a value is None, a number or a string, which every library takes as it is."""
    return value is None or isinstance(value, int | float | complex | str | bytes | np.generic)
