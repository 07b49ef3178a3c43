"""Run a plain NumPy function on another library without editing it."""

from contextlib import suppress
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function, Unsupported

_SUBMODULES = ("linalg", "fft")


def rebind(
    function: Function, library: ModuleType, compile_each: Function | None = None
) -> Function:
    """Copy `function`, with the NumPy objects that it can reach swapped for `library`'s.

    Objects are matched by identity, so any style of import works. Globals, cells and defaults are
    covered, and helpers from the same file are copied likewise. `compile_each` is applied to every
    copy, for compilers that cannot call plain Python.
    """
    if not isinstance(function, FunctionType):
        raise TypeError(f"a kernel must be a Python function, not {type(function).__name__}")
    return _Rebinder(function.__code__.co_filename, library, compile_each).copy(function)


class _Rebinder:
    def __init__(self, file: str, library: ModuleType, compile_each: Function | None) -> None:
        self._file = file
        self._library = library
        self._compile_each = compile_each
        self._copies: dict[FunctionType, Function] = {}
        self._paths = _numpy_paths()

    def copy(self, function: FunctionType) -> Function:
        if function in self._copies:
            return self._copies[function]
        namespace = dict(function.__globals__)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        copy = FunctionType(function.__code__, namespace, function.__name__, None, cells)
        copy.__qualname__ = function.__qualname__
        # Registered before it is filled, so that recursive helpers find it.
        self._copies[function] = self._compile_each(copy) if self._compile_each else copy

        for name in _names_used(function.__code__) & namespace.keys():
            namespace[name] = self._swap(namespace[name])
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell that is still empty
                cell.cell_contents = self._swap(original.cell_contents)
        if function.__defaults__:
            copy.__defaults__ = tuple(map(self._swap, function.__defaults__))
        if function.__kwdefaults__:
            copy.__kwdefaults__ = {k: self._swap(v) for k, v in function.__kwdefaults__.items()}
        return self._copies[function]

    def _swap(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and value.__code__.co_filename == self._file:
            return self.copy(value)
        path = self._paths.get(id(value))
        if path is None:
            return value
        found: Any = self._library
        for name in path:
            if not hasattr(found, name):
                raise Unsupported(f"{self._library.__name__} has no {'.'.join(path)}")
            found = getattr(found, name)
        return found


def _numpy_paths() -> dict[int, tuple[str, ...]]:
    """The attribute path from `numpy` to each of its modules and functions, by identity."""
    paths: dict[int, tuple[str, ...]] = {id(np): ()}
    for prefix in ((), *((name,) for name in _SUBMODULES)):
        module = getattr(np, prefix[0]) if prefix else np
        paths[id(module)] = prefix
        for name, value in vars(module).items():
            if callable(value) and not name.startswith("_"):
                paths.setdefault(id(value), (*prefix, name))
    return paths


def _names_used(code: CodeType) -> set[str]:
    nested = (_names_used(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return set(code.co_names).union(*nested)
