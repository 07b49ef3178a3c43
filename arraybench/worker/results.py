"""Collect the results of a call: what it returns, and what it changes in its arguments."""

import inspect
from typing import Any

from arraybench.adapter.base import Function
from arraybench.kernels.model import Arguments, Computation, Path
from arraybench.user.nested import as_tuple, numbers_in, part_at, parts_of


def results_of(computation: Computation, returned: Any, arguments: Arguments) -> tuple[Any, ...]:
    """Return a call's results as one flat tuple, given its built arguments after the call."""
    changed = changed_in(computation, arguments)
    return (*returned_numbers(computation, returned), *(value for _, value in changed))


def returned_numbers(computation: Computation, returned: Any) -> tuple[Any, ...]:
    """Flatten what a call returned."""
    if computation.returns_objects:
        return tuple(value for _, value in numbers_in(returned, []))
    return as_tuple(returned)


def changed_in(computation: Computation, arguments: Arguments) -> list[tuple[Path, Any]]:
    """List the arrays and numbers in those parts of the arguments that the computation changes."""
    return [
        found
        for path in computation.changes
        for found in numbers_in(part_at(arguments, path), path)
    ]


def name_of(path: Path, function: Function, arguments: Arguments) -> str:
    """Write a path as the function would, as in `state.fields["u"]`."""
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind is not each.VAR_POSITIONAL]
    position = int(path[0])
    name = names[position] if position < len(names) else f"argument {position + 1}"
    value = arguments[position]
    for key in path[1:]:
        name += (
            f".{key}" if hasattr(value, str(key)) and not isinstance(value, dict) else f"[{key!r}]"
        )
        value = (parts_of(value) or {}).get(key)
    return name
