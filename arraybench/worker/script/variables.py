"""Notice when the globals or the closure of a function change, since a compiler would fix them."""

import dis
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


def _globals(function: FunctionType, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if id(function) in seen:
        return
    seen.add(id(function))
    used, attributes = _names_in(function.__code__)
    found = {name: function.__globals__[name] for name in used if name in function.__globals__}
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
    return used, {step.argval for step in steps if step.opname.endswith(("_ATTR", "_METHOD"))}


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
