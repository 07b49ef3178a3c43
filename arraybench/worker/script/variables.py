"""Notice when the globals or the closure of a function change, since a compiler would fix them."""

import dis
import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from arraybench.adapter.user_code import UserCode, codes_in
from arraybench.worker.script.signatures import is_array, leaves_of, plain_text, sample_of

_VALUES_SAMPLED = 2**16


def global_states(function: FunctionType) -> dict[str, int]:
    """Hash each global that a function or its helpers use, by name."""
    return {name: _state_of(value) for name, value in _globals(function, set())}


def closure_states(function: FunctionType, passed: dict[str, Any]) -> dict[str, int]:
    """Hash each variable of a function's closure, and each function that it is `passed`."""
    return {name: _state_of(value) for name, value in (_cells(function) | passed).items()}


def uses_an_open_file(function: FunctionType, arguments: dict[str, Any]) -> bool:
    """Tell whether a function names an open file, since a buffered write shows in no other way."""
    named = (*_globals(function, set()), *_cells(function).items(), *arguments.items())
    files = {id(value) for _, value in named if issubclass(type(value), io.IOBase)}
    return bool(files - {id(sys.stdout), id(sys.stderr)})


def imports_of(code: CodeType) -> dict[str, ModuleType]:
    """Return the user's loaded modules in the packages that some code imports from, by name."""
    if not (packages := _packages_in(code)):
        return {}
    own = {name: each for name, each in list(sys.modules.items()) if UserCode().holds(each)}
    # A relative import leads into the code's own package.
    homes = (name for name, each in own.items() if vars(each).get("__file__") == code.co_filename)
    packages = packages | {name.partition(".")[0] for name in homes if "." in packages}
    return {name: each for name, each in own.items() if name.partition(".")[0] in packages}


@cache
def _packages_in(code: CodeType) -> set[str]:
    """Name the packages that some code imports from. A dot stands for a relative import."""
    packages = set()
    for each in codes_in(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        for level, step in zip(steps, steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                packages.add("." if level.argval else step.argval.partition(".")[0])
    return packages


def _globals(function: FunctionType, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if id(function) in seen:
        return
    seen.add(id(function))
    used, attributes = _names_in(function.__code__)
    found = {name: function.__globals__[name] for name in used if name in function.__globals__}
    found |= imports_of(function.__code__)
    for name, owner in list(found.items()):
        if isinstance(owner, type) or (isinstance(owner, ModuleType) and UserCode().holds(owner)):
            found |= {f"{name}.{each}": vars(owner)[each] for each in attributes & {*vars(owner)}}
    for name, value in found.items():
        yield name, value
        if isinstance(value, FunctionType) and UserCode(function).holds(value):
            yield from _globals(value, seen)


@cache
def _names_in(code: CodeType) -> tuple[set[str], set[str]]:
    """Return the names of the globals and of the attributes that some code uses."""
    steps = [step for each in codes_in(code) for step in dis.get_instructions(each)]
    used = {step.argval for step in steps if step.opname.endswith("_GLOBAL")}
    reads = "_ATTR", "_METHOD", "IMPORT_FROM"
    return used, {step.argval for step in steps if step.opname.endswith(reads)}


def _cells(function: FunctionType) -> dict[str, Any]:
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            cells[name] = cell.cell_contents
    return cells


def _state_of(value: Any, depth: int = 0) -> int:
    states: list[Any] = []
    for _, leaf in leaves_of({"": value}):
        if is_array(leaf):
            states.append(sample_of(leaf, _VALUES_SAMPLED))
        elif isinstance(leaf, FunctionType):
            # A lambda that is made anew is the same function, unless it holds other values.
            cells = _cells(leaf).values() if depth < 2 else ()
            code = leaf.__code__
            states += (
                code.co_filename,
                code.co_firstlineno,
                *(_state_of(c, depth + 1) for c in cells),
            )
        else:
            states.append(plain_text(leaf) or getattr(type(leaf), "__name__", ""))
    return hash(tuple(states))
