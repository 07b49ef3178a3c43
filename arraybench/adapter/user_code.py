"""Tell a user's code from a library's, and name a line of it."""

import dis
import linecache
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

CACHED = type(cache(len))
_LONGEST_QUOTE = 110


class Place(NamedTuple):
    """A line of a source file."""

    file: str
    line: int

    def __str__(self) -> str:
        """Name and quote the line, leaving out its folders because reports get published."""
        text = linecache.getline(self.file, self.line).strip()
        if self.file.startswith("<wrapper"):  # arraybench wrote it, so it has no line to look at
            return f"`{text}`"
        # A notebook's cell has a made-up file, whose name is a number or is in angle brackets.
        path = Path(self.file)
        is_cell = path.stem.isdecimal() or self.file.startswith("<")
        where = f"line {self.line}" if is_cell else f"{path.name}, line {self.line}"
        return f"{where} (`{text}`)" if 0 < len(text) <= _LONGEST_QUOTE else where


class UserCode:
    """The user's own code: all that is not installed, and `function`'s package even if it is."""

    def __init__(self, function: Callable[..., Any] | None = None) -> None:
        module = getattr(function, "__globals__", {}).get("__name__") or ""
        self._package = module.partition(".")[0]

    def holds(self, value: Any) -> bool:
        """Tell whether a value is a function or a module of the user's."""
        if isinstance(value, FunctionType):
            return self._holds(value.__code__.co_filename, value.__globals__.get("__name__"))
        if isinstance(value, ModuleType):
            # A folder without __init__.py is a package with no file.
            found = vars(value).get("__file__") or next(iter(vars(value).get("__path__", ())), None)
            return bool(found) and self._holds(str(found), value.__name__)
        return False

    def helpers_of(self, function: Any) -> list[FunctionType]:
        """List the user's functions that `function` names, directly or through their modules."""
        names = {name for code in codes_in(function.__code__) for name in code.co_names}
        named = [function.__globals__.get(name) for name in names]
        modules = [each for each in named if isinstance(each, ModuleType) and self.holds(each)]
        named += [vars(module).get(name) for module in modules for name in names]
        functions = (
            each for each in map(without_compiler, named) if isinstance(each, FunctionType)
        )
        return list(filter(self.holds, functions))

    def last_place(self, error: BaseException, adapter: str = "") -> Place | None:
        """Return the user's line that was running at `error`, ignoring the module `adapter`."""
        places = [
            Place(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if self.runs_in(frame) and frame.f_globals.get("__name__") != adapter
        ]
        return places[-1] if places else None

    def runs_in(self, frame: FrameType) -> bool:
        """Tell whether a frame runs the user's code."""
        module = frame.f_globals.get("__name__")
        return not _is_ours(module) and self._holds(frame.f_code.co_filename, module)

    def _holds(self, file: str, module: str | None) -> bool:
        if self._package and (module or "").partition(".")[0] == self._package:
            return True
        return not _is_ours(module) and not is_installed(file)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object, and those of all the functions and comprehensions inside it."""
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from codes_in(inner)


def has_a_loop(function: Any, seen: set[Any] | None = None) -> bool:
    """Tell whether a function, one of its comprehensions or one of its helpers has a loop."""
    seen = set() if seen is None else seen
    if not isinstance(function, FunctionType) or function in seen:
        return False
    seen.add(function)
    steps = (step for code in codes_in(function.__code__) for step in dis.get_instructions(code))
    return any("BACKWARD" in step.opname for step in steps) or any(
        has_a_loop(helper, seen) for helper in UserCode(function).helpers_of(function)
    )


def definition_of(function: Callable[..., Any]) -> Place | None:
    """Return the line at which a function is defined, or None if it has no Python code."""
    code = getattr(function, "__code__", None)
    if code is None:
        return None
    # The first line of a decorated function is that of its first decorator.
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    heads = (i for i, line in enumerate(lines) if line.lstrip().startswith(f"def {code.co_name}"))
    is_decorated = code.co_name.isidentifier() and lines and lines[0].lstrip().startswith("@")
    return Place(code.co_filename, code.co_firstlineno + (next(heads, 0) if is_decorated else 0))


def is_code(value: Any) -> bool:
    """Tell whether a value is a function or the like, and so no data. NumPy is not imported."""
    kinds = [FunctionType, BuiltinFunctionType, type, ModuleType]
    if hasattr(numpy := sys.modules.get("numpy"), "sum"):
        kinds += numpy.ufunc, numpy.dtype, type(numpy.sum)  # type: ignore[union-attr]
    return issubclass(type(value), tuple(kinds)) or without_compiler(value) is not value


def without_compiler(value: Any) -> Any:
    """Return the Python function inside `numba.njit`, `jax.jit` or a swap, or else the value."""
    library = type(value).__module__.partition(".")[0]
    name = {"numba": "py_func", "jaxlib": "__wrapped__", "arraybench": "__wrapped__"}.get(library)
    return getattr(value, name, value) if name else value


def _is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] == "arraybench"


@cache
def is_installed(file: str) -> bool:
    """Tell whether a file belongs to the standard library or to an installed package."""
    if file.startswith("<"):
        return file.startswith("<frozen")
    path = Path(file).resolve()
    if not path.exists():  # a notebook's cell, or the source of a compiled extension
        return path.suffix != ".py"
    is_a_package = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_a_package or any(map(path.is_relative_to, _installation_folders()))


@cache
def _installation_folders() -> list[Path]:
    folders = sysconfig.get_paths()["stdlib"], *site.getsitepackages(), site.getusersitepackages()
    return [Path(folder).resolve() for folder in folders]
