"""Describe the calls that were captured from a script, so that they can become a kernel."""

import pathlib
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import Parameter, Signature
from numbers import Number
from types import FunctionType
from typing import Any

import numpy as np

from arraybench.adapter.strides import copy_with_strides
from arraybench.adapter.user_code import is_code
from arraybench.dtypes import precision_of
from arraybench.kernels.model import Arguments, Path, is_array
from arraybench.user.callables import Bound, Callee, callee_of
from arraybench.user.declare import Declaration
from arraybench.user.flattening import Varying, flatten, is_own_array, structure_of, unflatten
from arraybench.user.given import Given
from arraybench.user.nested import numbers_in, part_at, parts_of, set_part


@dataclass(frozen=True)
class CallLayout:
    """One call's arguments, in the order of the function's parameters."""

    # The parameter that each value is for. Those of `*args` have none.
    names: list[str | None]
    values: list[Any]
    # The functions, classes and dtypes among the arguments, which are compiled in.
    code: dict[str, Any]

    @classmethod
    def of(cls, signature: Signature, arguments: Mapping[str, Any]) -> "CallLayout":
        """Lay out the values of all of a function's parameters."""
        pairs: list[tuple[str | None, Any]] = []
        for name, each in signature.parameters.items():
            if each.kind is Parameter.VAR_POSITIONAL:
                pairs += [(None, value) for value in arguments[name]]
            elif each.kind is Parameter.VAR_KEYWORD:
                pairs += arguments[name].items()
            else:
                pairs.append((name, arguments[name]))
        code = {name: value for name, value in pairs if name and is_code(value)}
        data = [(name, value) for name, value in pairs if name not in code]
        return cls([name for name, _ in data], [value for _, value in data], code)


def load_captures(files: Mapping[int, str], counts: bool) -> tuple[Callee, Given]:
    """Load a function's captured calls, given the file of each by its size.

    An integer that differs may set a shape, so it stays a constant unless the function `counts`.
    """
    calls = {size: pickle.loads(pathlib.Path(file).read_bytes()) for size, file in files.items()}
    layouts = {
        size: CallLayout.of(Signature.from_callable(function, follow_wrapped=False), arguments)
        for size, (function, arguments) in calls.items()
    }
    varying = varying_in([layout.values for layout in layouts.values()], counts)
    return described(calls[min(calls)][0], layouts, varying)


def varying_in(calls: Sequence[list[Any]], counts: bool) -> list[Path]:
    """Find the numbers that differ between the values of some calls."""
    first, *others = calls
    kinds = (float, complex, np.inexact, *((int, np.integer) if counts else ()))
    return [
        path
        for path, value in numbers_in(first, [])
        if isinstance(value, kinds) and not isinstance(value, bool)
        if any(repr(part_at(other, path)) != repr(value) for other in others)
    ]


def described(
    function: FunctionType, layouts: Mapping[int, CallLayout], varying: list[Path]
) -> tuple[Callee, Given]:
    """Describe a function whose inputs at each size are those of one call."""
    first = layouts[min(layouts)]
    floats = (a for a in flatten(first.values) if is_array(a) and a.dtype.kind in "fc")
    dtype = max((precision_of(each.dtype.name) for each in floats), default="float64")
    keywords = {name: Bound(value, is_code=True) for name, value in first.code.items()}
    declared = Declaration(sizes=tuple(sorted(layouts)))
    callee = replace(callee_of(function), keywords=keywords, declared=declared)

    def inputs(size: int, *_: Any) -> Arguments:
        # A copy of a masked array or a matrix would be a plain one. Flattening copies those.
        values = marked(layouts[size].values, varying)
        return tuple(copy_with_strides(each) if is_own_array(each) else each for each in values)

    return callee, Given({dtype: inputs}, first.names, (), max(layouts), varying)


def marked(values: Sequence[Any], varying: list[Path]) -> Arguments:
    """Return arguments in new objects around the same arrays, with their varying numbers marked."""
    if not varying:
        return tuple(values)
    # A number that is an argument by itself needs no mark, unless others make a structure.
    if not structure_of(flat := flatten(values)) and all(len(path) == 1 for path in varying):
        return tuple(values)
    copy = unflatten(flat)
    for path in varying:
        if isinstance(value := part_at(copy, path), Number):
            copy = _with_part(copy, path, Varying(value))
    return copy


def _with_part(owner: Any, path: Path, value: Any) -> Any:
    """Replace a part of an object in place, or of a tuple in a new one."""
    key, *rest = path
    parts = parts_of(owner) or {}
    part = _with_part(parts[key], rest, value) if rest else value
    if isinstance(owner, tuple):
        return tuple.__new__(type(owner), (parts | {key: part}).values())
    # `parts_of` gives other keys of a dict as text, and a table's columns as new objects.
    if part is not parts[key] and (
        (isinstance(owner, dict) and key in owner) or not hasattr(owner, "keys")
    ):
        set_part(owner, key, part)
    return owner
