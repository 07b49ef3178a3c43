"""Python's own functions and `math`, for traced values."""

import builtins
import math
from collections.abc import Callable
from functools import partial, reduce
from types import BuiltinFunctionType
from typing import Any

import jax.scipy.special
import numpy as np

from . import reasons
from .branches import select, truth
from .conversion import on_values, values_in
from .extents import extent_of
from .integers import affine_of, greatest, least
from .iterables import traced_range
from .namespace import numpy
from .tracing import current, note
from .ufuncs import python_number
from .values import Array, Scalar, Value, is_python, is_traced, loops_of, sample_of


def callee(function: Any) -> Any:
    """Return what to call in place of a function, so that it takes traced values."""
    if isinstance(function, type) and issubclass(function, np.number | np.bool_):
        return partial(_as_dtype, function)
    if not isinstance(function, type | BuiltinFunctionType):
        return function
    if function in _OF_ITEMS:
        return partial(_of_items, function)
    own = _FOR_ANY_VALUE.get(function)
    if own is None and getattr(function, "__self__", None) is math:
        own = partial(_traced_only, function, partial(_math, function.__name__))
    return function if own is None else partial(_if_translated, function, own)


def _if_translated(function: Any, own: Any, *arguments: Any, **keywords: Any) -> Any:
    is_translated = any(isinstance(each, Value) for each in arguments)
    return (own if is_translated else function)(*arguments, **keywords)


def _traced_only(function: Any, own: Any, *arguments: Any) -> Any:
    if not any(map(is_traced, arguments)):
        return function(*arguments)
    _note(*arguments)
    return own(*arguments)


def _note(*arguments: Any) -> None:
    note(reasons.PYTHON_FUNCTION, is_needed=not loops_of(*arguments))


def _as_dtype(kind: Any, *arguments: Any) -> Any:
    if not values_in(arguments) and not any(isinstance(a, list | tuple) for a in arguments):
        return kind(*arguments)
    value = arguments[0]
    return value.astype(kind) if isinstance(value, Value) else numpy.array(value, kind)


def _math(name: str, *arguments: Any) -> Any:
    floats = [python_number(a, float) if isinstance(a, Value) else float(a) for a in arguments]
    if name == "log" and len(floats) == 2:
        return _math("log", floats[0]) / python_number(numpy.log(floats[1]), float)
    if name in _SPECIAL:
        return python_number(on_values(getattr(jax.scipy.special, _SPECIAL[name]))(*floats), float)
    # NumPy's remainder is another function than Python's.
    if name == "remainder" or not isinstance(getattr(np, name, None), np.ufunc):
        return getattr(math, name)(*arguments)
    is_whole = name in ("gcd", "lcm")
    found = getattr(numpy, name)(*(arguments if is_whole else floats))
    kind = int if is_whole or name in ("floor", "ceil", "trunc") else type(sample_of(found).item())
    return python_number(found, kind)


def _of_items(function: Any, *arguments: Any, **keywords: Any) -> Any:
    """Call `max`, `sum` or the like, which go through the items of an iterable."""
    if keywords or not arguments:
        return function(*arguments, **keywords)
    first, name = arguments[0], function.__name__
    if isinstance(first, Array) and is_traced(first) and (len(arguments) == 1 or function is sum):
        if function is sum and not (current().translates or first.extents):
            return function(*arguments)
        _note(first)
        if function is not sum:
            return getattr(numpy, name)(first, axis=0)
        start = arguments[1] if arguments[1:] else 0
        return start + numpy.sum(first, axis=0, dtype=np.result_type(0, first.dtype))
    if function is sum:
        return function(*arguments)
    items = list(first) if len(arguments) == 1 else arguments
    if not any(map(is_traced, items)):
        return function(items)
    _note(*items)
    return reduce(_OF_ITEMS[function], map(truth, items) if function in (any, all) else items)


def _extreme(is_least: bool, a: Any, b: Any) -> Any:
    if all(is_python(each) and affine_of(each) for each in (a, b)):
        return (least if is_least else greatest)(a, b)
    return select(b < a if is_least else b > a, b, a)


def _length(value: Any) -> Any:
    if not value.extents:
        return len(value)
    _note(value)
    return extent_of(value, 0).length


def _round(value: Any, digits: Any = None) -> Any:
    found = numpy.round(value, digits or 0)
    if digits is None:
        return python_number(found, int)
    return python_number(found, value.dtype) if value.is_python else found


def _is_instance(value: Any, kinds: Any) -> bool:
    return isinstance(sample_of(value) if isinstance(value, Scalar) else value, kinds)


def _complex(real: Any, imag: Any = 0) -> Any:
    return python_number(numpy.add(real, imag * 1j), complex)


def _converter(kind: type) -> Callable[..., Any]:
    return partial(_traced_only, kind, lambda value: python_number(value, kind))


_SPECIAL = {"erf": "erf", "erfc": "erfc", "gamma": "gamma", "lgamma": "gammaln"}
_OF_ITEMS: dict[Any, Any] = {
    min: partial(_extreme, True),
    max: partial(_extreme, False),
    any: lambda a, b: a | b,
    all: lambda a, b: a & b,
    sum: None,
}
_FOR_ANY_VALUE: dict[Any, Callable[..., Any]] = {
    **{kind: _converter(kind) for kind in (bool, int, float)},
    complex: partial(_traced_only, complex, _complex),
    round: _round,
    len: _length,
    range: traced_range,
    builtins.isinstance: _is_instance,
}
