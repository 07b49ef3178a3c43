"""Describe the calls that were captured from a script, so that they can become a kernel."""

import pathlib
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from numbers import Number
from types import FunctionType
from typing import Any

import numpy as np

from arraybench.adapter.strides import copy_with_strides
from arraybench.adapter.user_code import is_code
from arraybench.dtypes import precision_of
from arraybench.kernels.model import Arguments, Path, is_array, on_arrays
from arraybench.user.callables import Bound, Callee, callee_of
from arraybench.user.declare import Declaration
from arraybench.user.flattening import Varying, flatten, structure_of, unflatten
from arraybench.user.given import Given
from arraybench.user.nested import numbers_in, part_at, set_part


@dataclass(frozen=True)
class CallLayout:
    """One call's arguments, in the order of the function's parameters."""

    # The parameter that each value is for. Those of `*args` have none.
    names: list[str | None]
    values: list[Any]
    # The functions, classes and dtypes among the arguments, which are compiled in.
    code: dict[str, Any]

    @classmethod
    def of(cls, function: FunctionType, arguments: Mapping[str, Any]) -> "CallLayout":
        """Lay out the values of all of a function's parameters."""
        pairs: list[tuple[str | None, Any]] = []
        for name, each in signature(function, follow_wrapped=False).parameters.items():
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
    layouts = {size: CallLayout.of(*call) for size, call in calls.items()}
    first, *others = (layout.values for layout in layouts.values())
    kinds = (float, complex, np.inexact, *((int, np.integer) if counts else ()))
    varying = [
        path
        for path, value in numbers_in(first, [])
        if isinstance(value, kinds) and not isinstance(value, bool)
        if any(repr(part_at(other, path)) != repr(value) for other in others)
    ]
    return described(calls[min(calls)][0], layouts, varying)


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
        return on_arrays(copy_with_strides, marked(layouts[size].values, varying))

    return callee, Given({dtype: inputs}, first.names, (), max(layouts), varying)


def marked(values: Sequence[Any], varying: list[Path]) -> Arguments:
    """Return arguments in new objects around the same arrays, with their varying numbers marked."""
    if not (varying and structure_of(flat := flatten(values))):
        return tuple(values)
    copy = list(unflatten(flat))
    for path in varying:
        owner, value = part_at(copy, path[:-1]), part_at(copy, path)
        if isinstance(value, Number) and not isinstance(owner, tuple):
            set_part(owner, path[-1], Varying(value))
    return tuple(copy)
