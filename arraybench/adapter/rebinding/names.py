"""Find a library's counterpart of a NumPy or SciPy object, by the names that the object has."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np

from arraybench.adapter.base import Unsupported
from arraybench.adapter.rebinding.target import Target

DottedName = tuple[str, ...]
_NUMPY_FUNCTION: Any = type(np.sum)


def public_names(value: Any) -> Iterator[DottedName]:
    """Yield each name that NumPy or SciPy has for `value`, those in the top module first."""
    public = (n for n in list(sys.modules) if n.startswith(("numpy", "scipy")) and "._" not in n)
    for path in sorted((tuple(name.split(".")) for name in public), key=len):
        if path[0] in ("numpy", "scipy") and "__all__" in (
            names := vars(sys.modules[".".join(path)])
        ):
            yield from ((*path, name) for name in names["__all__"] if names.get(name) is value)
    # In its Array API mode SciPy lists wrappers, but a ufunc that was pickled comes back bare.
    bare = sys.modules.get("scipy.special._ufuncs")
    if isinstance(value, np.ufunc) and getattr(bare, name := value.__name__, None) is value:
        yield "scipy", "special", name
    module = getattr(value, "__module__", None) or ""
    # In case its module lists no names.
    if isinstance(value, _NUMPY_FUNCTION) or (
        isinstance(value, FunctionType) and module.startswith("numpy.lib.") and "._" not in module
    ):
        yield (*module.split("."), value.__name__)


def look_up(names: list[DottedName], target: Target) -> Any | None:
    """Return the library's object of the first of these names that it has, or else None."""
    for package, *path in names:
        if package == "numpy" or target.scipy:
            with suppress(AttributeError, ImportError):
                found = target.scipy() if target.scipy and package == "scipy" else target.library
                for name in path:
                    if not hasattr(found, name) and hasattr(found, "__path__"):
                        __import__(f"{found.__name__}.{name}")
                    found = getattr(found, name)
                return found
    return None


class LazyModule(ModuleType):
    """Stands for a module. It looks up each attribute on first use, and then stores it."""

    def __init__(self, original: ModuleType, find: Callable[[str], Any]) -> None:
        super().__init__(original.__name__)
        self.__find = find
        if "__version__" in vars(original):
            self.__version__ = original.__version__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, found := self.__find(name))
        return found


class Missing:
    """A placeholder for a name that the library lacks, which raises `Unsupported` when it is used.

    Failing only on use names the user's line, and lets code run that never reaches the name.
    """

    def __init__(self, cause: str) -> None:
        self._cause = cause

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise Unsupported(self._cause)

    __call__ = __getitem__ = _refuse

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def __instancecheck__(self, instance: Any) -> bool:
        return False

    __subclasscheck__ = __instancecheck__


def is_of_random(value: Any) -> bool:
    """Tell whether a value is `numpy.random`, a name in it, a generator or a generator's method."""
    generators = np.random.Generator, np.random.RandomState
    return (
        value is np.random
        or isinstance(value, generators)
        or (callable(value) and isinstance(getattr(value, "__self__", None), generators))
        or any(value is getattr(np.random, name) for name in np.random.__all__)
    )
