"""Find the arrays and numbers inside containers and objects, of NumPy or of any other library."""

import sys
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from numbers import Number
from types import SimpleNamespace
from typing import Any

import numpy as np

from arraybench.adapter.user_code import UserCode
from arraybench.kernels.model import Path

PYTHON_NUMBERS = (bool, int, float, complex)
_Parts = dict[int | str, Any]


def as_tuple(outputs: Any) -> tuple[Any, ...]:
    """Flatten any nest of tuples, lists and dicts. Keys are sorted, as JAX sorts them."""
    if isinstance(outputs, tuple | list):
        return tuple([value for each in outputs for value in as_tuple(each)])
    if hasattr(outputs, "keys") and isinstance(outputs, Mapping):
        return as_tuple([outputs[key] for key in sorted(outputs, key=str)])
    return (outputs,)


def numbers_in(value: Any, path: Path, inside: tuple[int, ...] = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each numeric array and number in a value at `path`, with its own path."""
    if (parts := parts_of(value)) is None:
        if is_numeric(value):
            yield path, value
    elif id(value) not in inside:  # an object can refer to its owner
        for key, part in parts.items():
            yield from numbers_in(part, [*path, key], (*inside, id(value)))


def part_at(value: Any, path: Path) -> Any:
    """Return the part of a value that a path leads to, or None if there is none."""
    for key in path:
        value = (parts_of(value) or {}).get(key)
    return value


def set_part(owner: Any, key: Any, value: Any) -> None:
    """Replace an item or an attribute, even of a frozen dataclass."""
    if isinstance(owner, dict | list | deque):
        owner[key] = value
    else:
        object.__setattr__(owner, key, value)


def parts_of(value: Any) -> _Parts | None:
    """Return the items, attributes or fields of a value, or None if it is not made of any."""
    if isinstance(value, tuple | list | deque):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if isinstance(value, np.ma.MaskedArray):
        return {"data": value.filled(0), "mask": np.ma.getmaskarray(value)}
    if isinstance(value, np.ndarray | np.generic):
        return None if value.dtype.kind in "biufc" else _as_numbers(np.asarray(value))
    if isinstance(value, Mapping) or hasattr(type(value), "columns"):
        keys = sorted(value.keys(), key=str)
        return {key if isinstance(key, int | str) else str(key): value[key] for key in keys}
    if hasattr(value, "tocsr"):
        return _sparse_parts(value.tocsr())
    if hasattr(value, "to_numpy"):
        return {"values": value.to_numpy()}
    # Python's own objects, such as loggers and files, hold nobody's data.
    is_pythons = type(value).__module__.partition(".")[0] in sys.stdlib_module_names
    is_record = isinstance(value, SimpleNamespace) or is_dataclass(type(value))
    is_whole = isinstance(value, Number | Enum | type) or (is_pythons and not is_record)
    return None if is_whole or _is_an_array(value) else _attributes(value) or None


def is_numeric(value: Any) -> bool:
    """Tell whether a value is a number, or an array of numbers in any library."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biufc"
    return isinstance(value, PYTHON_NUMBERS) or _is_an_array(value)


def _is_an_array(value: Any) -> bool:
    kind: Any = type(value)
    return hasattr(value, "dtype") and hasattr(value, "shape") and _may_be_an_array(kind)


@cache
def _may_be_an_array(kind: Any) -> bool:
    """Tell a library's array from a user's grid, which can have a shape and a dtype too."""
    return hasattr(kind, "__dlpack__") or not UserCode().holds(sys.modules.get(kind.__module__))


def _attributes(value: Any) -> _Parts:
    slots = (name for kind in type(value).__mro__[::-1] for name in getattr(kind, "__slots__", ()))
    named = {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
    return named | getattr(value, "__dict__", {})


def _as_numbers(array: Any) -> _Parts | None:
    """Return the fields of a structured array, or numbers that stand for dates or for text."""
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if array.dtype.kind in "mM":
        return {"ticks": array.astype(np.int64)}
    if array.dtype.kind in "SU" and array.ndim:
        return {"bytes": np.ascontiguousarray(array).view(np.uint8)}
    if array.dtype.kind == "O" and all(isinstance(each, Number) for each in array.flat):
        return {"values": array.astype(complex)}
    return None


def _sparse_parts(matrix: Any) -> _Parts:
    """Return a CSR matrix's arrays in canonical order, since libraries store them in any."""
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
