"""Describe the calls that were captured from a script, so that they can become a kernel."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from pathlib import Path
from types import FunctionType
from typing import Any

from arraybench.adapter.strides import copy_with_strides
from arraybench.adapter.user_code import is_code
from arraybench.dtypes import precision_of
from arraybench.kernels.model import is_array, on_arrays
from arraybench.user.callables import Bound, Callee, callee_of
from arraybench.user.declare import Declaration
from arraybench.user.flattening import flatten
from arraybench.user.given import Given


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


def load_captures(files: Mapping[int, str]) -> tuple[Callee, Given]:
    """Load a function's captured calls, given the file of each by its size."""
    calls = {size: pickle.loads(Path(file).read_bytes()) for size, file in files.items()}
    layouts = {size: CallLayout.of(*call) for size, call in calls.items()}
    return described(calls[min(calls)][0], layouts)


def described(function: FunctionType, layouts: Mapping[int, CallLayout]) -> tuple[Callee, Given]:
    """Describe a function whose inputs at each size are those of one call."""
    first = layouts[min(layouts)]
    floats = (a for a in flatten(first.values) if is_array(a) and a.dtype.kind in "fc")
    dtype = max((precision_of(each.dtype.name) for each in floats), default="float64")
    keywords = {name: Bound(value, is_code=True) for name, value in first.code.items()}
    declared = Declaration(sizes=tuple(sorted(layouts)))
    callee = replace(callee_of(function), keywords=keywords, declared=declared)

    def inputs(size: int, *_: Any) -> tuple[Any, ...]:
        return on_arrays(copy_with_strides, tuple(layouts[size].values))

    return callee, Given({dtype: inputs}, first.names, (), max(layouts), is_captured=True)
