"""Run a plain NumPy function on another library without editing it."""

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.local_imports import hoist_imports
from arraybench.adapter.user_code import UserCode, codes_in, without_compiler

# These compute nothing, so NumPy's own are used where a library lacks them.
_NON_COMPUTING = ("errstate", "finfo", "iinfo", "ndindex", "s_", "dtype", "isscalar", "typing")
_NUMPY_FUNCTION: Any = type(np.sum)
_DottedName = tuple[str, ...]


def rebind(
    function: Function,
    library: Any,
    compile_each: Function | None = None,
    *,
    upload: Function | None = None,
    scipy: Callable[[], ModuleType] | None = None,
    random: Function | None = None,
) -> Function:
    """Copy `function`, with the NumPy objects that it can reach swapped for `library`'s.

    Objects are matched by identity, so any style of import works. Globals, cells and defaults are
    covered, and the user's helpers are copied likewise. What the library lacks raises
    `Unsupported` when it is used.

    `compile_each` is applied to every copy, for compilers that cannot call plain Python. `upload`
    is applied to constant arrays. `scipy` imports the library's counterpart of SciPy. `random`
    returns the counterpart of `numpy.random`, of a name in it, or of one of its generators.

    Without `compile_each`, the copy's attribute `counterpart` swaps any other object likewise.
    """
    if not isinstance(function, FunctionType):
        raise TypeError(f"a kernel must be a Python function, not {type(function).__name__}")
    rebinder = _Rebinder(UserCode(function), library, compile_each, upload, scipy, random)
    copy = rebinder.copy(function)
    if not compile_each:
        vars(copy)["counterpart"] = rebinder.counterpart
    return copy


class _Rebinder:
    """The copier behind `rebind`, which swaps each object that a function can reach only once."""

    def __init__(
        self,
        user_code: UserCode,
        library: Any,
        compile_each: Function | None,
        upload: Function | None,
        scipy: Callable[[], ModuleType] | None,
        random: Function | None,
    ) -> None:
        self._random = random
        self._user_code = user_code
        self._library = library
        self._compile_each = compile_each
        self._upload = upload
        self._scipy = scipy
        # Originals and replacements by id. The original is kept, so that its id is not reused.
        self._swapped: dict[int, tuple[Any, Any]] = {}

    def copy(self, function: FunctionType) -> Function:
        """Return a copy of a function with its globals, cells and defaults swapped."""
        namespace = dict(function.__globals__)
        code = hoist_imports(function, namespace)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        copy = FunctionType(code, namespace, function.__name__, None, cells)
        copy.__qualname__ = function.__qualname__
        # Set the defaults before compiling, and store the result early for recursive helpers.
        if function.__defaults__:
            copy.__defaults__ = tuple(map(self._swap, function.__defaults__))
        if function.__kwdefaults__:
            copy.__kwdefaults__ = {k: self._swap(v) for k, v in function.__kwdefaults__.items()}
        compiled = self._compile_each(copy) if self._compile_each else copy
        self._swapped[id(function)] = function, compiled

        for name in _globals_used(code) & namespace.keys():
            namespace[name] = self._swap(namespace[name])
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a cell that is still empty
                cell.cell_contents = self._swap(original.cell_contents)
        return compiled

    def counterpart(self, value: Any) -> Any:
        """Swap a part of an argument. Only classes and functions are kept for the next time."""
        if isinstance(value, type | FunctionType):
            return self._swap(value)
        return self._random(value) if self._random and _is_of_random(value) else value

    def _swap(self, value: Any) -> Any:
        if id(value) not in self._swapped:
            self._swapped[id(value)] = value, value  # in case it contains itself
            self._swapped[id(value)] = value, self._counterpart(value)
        return self._swapped[id(value)][1]

    def _counterpart(self, value: Any) -> Any:
        if self._user_code.holds(value):
            if isinstance(value, FunctionType):
                return self.copy(value)
            return _LazyModule(value.__name__, lambda name: self._swap(getattr(value, name)))
        if type(value) in (tuple, list):
            return type(value)(map(self._swap, value))
        if type(value) is dict:
            return {key: self._swap(item) for key, item in value.items()}
        if self._random and _is_of_random(value):
            return self._random(value)
        if self._library is np:
            return value
        if isinstance(value, np.ndarray):
            return self._upload(value) if self._upload and value.dtype.kind in "biufc" else value
        if isinstance(value, partial):
            function, arguments, keywords = self._swap((value.func, value.args, value.keywords))
            return partial(function, *arguments, **keywords)
        if isinstance(value, MethodType) and self._user_code.holds(value.__func__):
            return MethodType(self._swap(value.__func__), self._swap(value.__self__))
        if self._is_users_object(value):
            return self._copy_object(value)
        if (plain := without_compiler(value)) is not value:
            return self._swap(plain)
        return self._from_library(value, list(_public_names(value)))

    def _is_users_object(self, value: Any) -> bool:
        """Tell whether a value is a `SimpleNamespace`, or an instance of a class of the user's."""
        module = sys.modules.get(type(value).__module__)
        is_users = type(value) is SimpleNamespace or self._user_code.holds(module)
        return (
            is_users
            and hasattr(value, "__dict__")
            and not isinstance(value, type | Enum | tuple | dict | list)
        )

    def _copy_object(self, value: Any) -> Any:
        kind = type(value)
        members = {name: each for base in kind.__mro__[::-1] for name, each in vars(base).items()}
        methods = {
            n: self._swap(m)
            for n, m in members.items()
            if isinstance(m, FunctionType) and self._user_code.holds(m)
        }
        try:
            subclass: Any = type(kind.__name__, (kind,), methods)
            copy = subclass.__new__(subclass)
        except TypeError:  # it cannot be made without its constructor's arguments
            return value
        vars(copy).update(self._swap(dict(vars(value))))
        return copy

    def _from_library(self, value: Any, names: list[_DottedName]) -> Any:
        if not names or _is_plain(value):
            return value
        if isinstance(value, ModuleType):

            def attribute(name: str) -> Any:
                found = getattr(value, name)
                if self._random and _is_of_random(found):
                    return self._swap(found)
                return self._from_library(found, [(*names[0], name), *_public_names(found)])

            return _LazyModule(value.__name__, attribute)
        for package, *path in names:
            with suppress(AttributeError, ImportError):
                return self._look_up(package, path)
        if any(name[1] in _NON_COMPUTING for name in names):
            return value
        return _Missing(".".join(names[0]))

    def _look_up(self, package: str, path: list[str]) -> Any:
        if package == "numpy":
            found = self._library
        elif self._scipy:
            found = self._scipy()
        else:
            raise ImportError(package)
        for name in path:
            if not hasattr(found, name) and hasattr(found, "__path__"):
                __import__(f"{found.__name__}.{name}")
            found = getattr(found, name)
        return found


class _LazyModule(ModuleType):
    """A module that looks up each attribute on first use, and then stores it."""

    def __init__(self, name: str, find: Callable[[str], Any]) -> None:
        super().__init__(name)
        self.__find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(self, name, found := self.__find(name))
        return found


class _Missing:
    """A placeholder for a name that the library lacks, which raises `Unsupported` when it is used.

    Failing only on use names the user's line, and lets code run that never reaches the name.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise Unsupported(f"the library has no counterpart of {self._name}")

    __call__ = __getitem__ = _refuse

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()


def _is_of_random(value: Any) -> bool:
    """Tell whether a value is `numpy.random`, a name in it, a generator or a generator's method."""
    generators = np.random.Generator, np.random.RandomState
    return (
        value is np.random
        or isinstance(value, generators)
        or (callable(value) and isinstance(getattr(value, "__self__", None), generators))
        or any(value is getattr(np.random, name) for name in np.random.__all__)
    )


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, int | float | complex | str | np.generic)


def _public_names(value: Any) -> Iterator[_DottedName]:
    """Yield each name that NumPy or SciPy has for `value`, those in the top module first."""
    if _is_plain(value):
        return
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in ("numpy", "scipy"):
            yield tuple(value.__name__.split("."))
        return
    public = (n for n in list(sys.modules) if n.startswith(("numpy", "scipy")) and "._" not in n)
    for path in sorted((tuple(name.split(".")) for name in public), key=len):
        if path[0] in ("numpy", "scipy") and "__all__" in (
            names := vars(sys.modules[".".join(path)])
        ):
            yield from ((*path, name) for name in names["__all__"] if names.get(name) is value)
    if isinstance(value, _NUMPY_FUNCTION):  # in case its module lists no names
        yield (*value.__module__.split("."), value.__name__)


def _globals_used(code: CodeType) -> set[str]:
    instructions = (each for inner in codes_in(code) for each in dis.get_instructions(inner))
    return {each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}
