"""Pickle a user's functions by value. Nothing here imports NumPy before it meets an array."""

import marshal
import pickle
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from arraybench.adapter.user_code import CACHED

_CODE = ContextVar[list[Any]]("code")


class FunctionPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles what a worker could not import."""

    def reducer_override(self, value: Any) -> Any:
        """Pickle code with `marshal`, since cloudpickle drops the file name that finds its text."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        # Pickle would refer to it by a name, which a worker cannot import from a notebook.
        by_value = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        if isinstance(value, CACHED) and value.__module__ in by_value:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, cached_property):  # before Python 3.12, it holds a lock
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


class Omitted:
    """Stands for an object that cannot leave its process, such as an open file or a lock."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"it uses a {vars(self).get('_kind')}, which cannot be captured")

    def _refuse(self, *_: object) -> Any:
        return self.__getattr__("")

    # Python looks these up on the class, where `__getattr__` does not answer.
    __iter__ = __next__ = __enter__ = __exit__ = _refuse


def load_code(data: bytes, imported: dict[str, ModuleType]) -> Any:
    """Load code, and have its `import` statements find captured modules in place of their files."""
    for name, module in imported.items():
        sys.modules.setdefault(name, module)
    return marshal.loads(data)


def load_call(function: Any, code: list[Any], path: str) -> tuple[Any, Any]:
    """Return a function and its arguments, whose file refers to the user's `code` by position."""
    _CODE.set(code)
    return function, pickle.loads(Path(path).read_bytes())


def code_at(position: int) -> Any:
    """Return one of the user's classes, functions or modules, for the call that is being loaded."""
    return _CODE.get()[position]


def load_array(
    path: str, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...], first: int
) -> Any:
    """Read the memory under an array from a file, and view it as the array did."""
    import numpy as np

    return np.ndarray(shape, dtype, np.fromfile(path, "uint8"), first * dtype.itemsize, strides)


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)
