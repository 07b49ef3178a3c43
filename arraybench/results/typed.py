"""Check JSON values against annotations, so that damage is found on reading and not later."""

import math
from dataclasses import is_dataclass
from enum import EnumType
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

_T = TypeVar("_T")


def build(kind: type[_T], entry: dict[str, Any]) -> _T:
    """A dataclass or a named tuple, from those of its fields that the entry has."""
    values = {}
    for name, hint, accepted in _fields(kind):  # type: ignore[arg-type]
        if name in entry:
            value = entry[name]
            if type(value) is int and abs(value) >= 2**64:
                raise ValueError(f"{name} is too large")
            is_ready = type(value) in accepted and (
                type(value) is not float or math.isfinite(value)
            )
            values[name] = value if is_ready else convert(hint, value)
    return kind(**values)


@cache
def _fields(kind: type) -> list[tuple[str, Any, tuple[Any, ...]]]:
    """Each one's name, its annotation, and the types that need no conversion."""
    return [
        (name, hint, get_args(hint) if get_origin(hint) is UnionType else (hint,))
        for name, hint in get_type_hints(kind).items()
    ]


def convert(kind: Any, value: Any) -> Any:
    if isinstance(kind, EnumType):
        return kind(value)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind is not float and type(value) is kind:
        return value
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType and NoneType in arguments:
        return None if value is None else convert(arguments[0], value)
    if origin is list and isinstance(value, list):
        return [convert(arguments[0], item) for item in value]
    if origin is dict and isinstance(value, dict):
        return {name: convert(arguments[1], item) for name, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return build(kind, value)
    raise TypeError(f"expected {getattr(kind, '__name__', kind)}, found {value!r:.40}")
