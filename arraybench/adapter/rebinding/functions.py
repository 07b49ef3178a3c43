"""Copy functions, with the globals, cells and defaults that they use swapped."""

import builtins
import dis
from collections.abc import Callable
from contextlib import suppress
from types import CellType, CodeType, FunctionType
from typing import Any

from arraybench.adapter.local_imports import hoist_imports
from arraybench.adapter.rebinding.classes import super_of_original
from arraybench.adapter.rebinding.target import Swap
from arraybench.adapter.user_code import codes_in

_Globals = dict[str, Any]
_USES = ("LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_NAME")


class FunctionCopier:
    """Copies functions. Those of one module share their globals, as the originals do.

    `later` takes the steps that can lead back to the function, to run once its copy is known.
    """

    def __init__(self, swap: Swap, later: Callable[[Callable[[], None]], None]) -> None:
        self._swap = swap
        self._later = later
        # By the id of the original globals. A shared one comes with the names that were swapped.
        self._shared: dict[int, tuple[_Globals, set[str]]] = {}
        self._lazy: dict[int, _Globals] = {}
        self._builtins = vars(builtins) | {"__import__": self._import, "super": super_of_original}

    def copy(self, function: FunctionType) -> FunctionType:
        """Copy a function, and swap all the globals that it names."""
        originals = dict(function.__globals__)
        code = hoist_imports(function, originals)
        namespace = originals | {"__builtins__": self._builtins}
        swapped: set[str] = set()
        if code is function.__code__:
            namespace, swapped = self._shared.setdefault(
                id(function.__globals__), (namespace, swapped)
            )

        def swap_globals() -> None:
            for name in _globals_used(code) & originals.keys() - swapped:
                swapped.add(name)
                namespace[name] = self._swap(originals[name])

        self._later(swap_globals)
        return self._with_globals(function, code, namespace)

    def copy_lazily(self, function: FunctionType) -> FunctionType:
        """Copy a function, and swap each global when it is first used, as suits a large package."""
        key = id(function.__globals__)
        if key not in self._lazy:
            self._lazy[key] = _LazyGlobals(function.__globals__, self._builtins, self._swap)
        return self._with_globals(function, function.__code__, self._lazy[key])

    def copy_wrapper(self, function: FunctionType) -> FunctionType:
        """Copy a decorator's wrapper, and swap only the function that it wraps."""
        inner = vars(function)["__wrapped__"]
        return self._with_globals(
            function,
            function.__code__,
            function.__globals__,
            lambda value: self._swap(value) if value is inner else value,
        )

    def _with_globals(
        self, function: FunctionType, code: CodeType, namespace: _Globals, swap: Swap | None = None
    ) -> FunctionType:
        swap = swap or self._swap
        cells = tuple(CellType() for _ in function.__closure__ or ())
        copy = FunctionType(code, namespace, function.__name__, None, cells)
        copy.__qualname__ = function.__qualname__
        # A compiler reads the defaults as soon as it is given the function.
        if function.__defaults__:
            copy.__defaults__ = tuple(map(swap, function.__defaults__))
        if function.__kwdefaults__:
            copy.__kwdefaults__ = {k: swap(v) for k, v in function.__kwdefaults__.items()}

        def swap_cells() -> None:
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                with suppress(ValueError):  # a cell that is still empty
                    cell.cell_contents = swap(original.cell_contents)
            vars(copy).update({name: swap(each) for name, each in vars(function).items()})

        self._later(swap_cells)
        return copy

    def _import(self, *arguments: Any, **keywords: Any) -> Any:
        return self._swap(builtins.__import__(*arguments, **keywords))


class _LazyGlobals(_Globals):
    """A module's globals, each of which is swapped on first use."""

    def __init__(self, originals: _Globals, built_in: _Globals, swap: Swap) -> None:
        super().__init__({name: each for name, each in originals.items() if name.startswith("__")})
        self["__builtins__"] = built_in
        self._originals = originals
        self._swap = swap

    def __missing__(self, name: str) -> Any:
        is_global = name in self._originals
        self[name] = self._swap(self._originals[name]) if is_global else self["__builtins__"][name]
        return self[name]


def _globals_used(code: CodeType) -> set[str]:
    instructions = (each for inner in codes_in(code) for each in dis.get_instructions(inner))
    return {each.argval for each in instructions if each.opname in _USES}
