"""Describe a call's arguments quickly, without running any of the user's code."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from types import MethodType
from typing import Any

from arraybench.adapter.user_code import is_code

_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_DEEPEST, _MOST_PARTS = 4, 48


@dataclass(frozen=True)
class Signature:
    """What a call's arguments are like, at three levels of detail."""

    types: int
    # The name, the dtype and the shape of each array.
    shapes: tuple[tuple[str, Any, tuple[int, ...]], ...]
    # The name and the text of each plain value, and the length of each list.
    values: tuple[tuple[str, str], ...]

    @property
    def words(self) -> str:
        """Describe its arrays, as in "u: float64[512, 512]"."""
        return ", ".join(f"{name}: {dtype}{list(shape)}" for name, dtype, shape in self.shapes)


def is_array(value: Any) -> bool:
    """Tell whether a value is a NumPy array, without importing NumPy before the script does."""
    return issubclass(type(value), getattr(sys.modules.get("numpy"), "ndarray", ()))


def leaves_of(values: Mapping[str, Any], depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield the first arrays and other values inside some named ones, each with its expression."""
    for name, value in islice(values.items(), _MOST_PARTS):
        if (
            type(value) in _PLAIN
            or is_array(value)
            or depth == _DEEPEST
            or is_code(value)
            or (parts := _parts(name, value)) is None
        ):
            yield name, value
        else:
            yield from islice(leaves_of(parts, depth + 1), _MOST_PARTS)


def _parts(name: str, value: Any) -> dict[str, Any] | None:
    kind = type(value)
    if issubclass(kind, tuple | list):
        items = enumerate(islice(value, _MOST_PARTS))
        return {f"len({name})": len(value)} | {f"{name}[{i}]": each for i, each in items}
    if issubclass(kind, dict):
        # Only a key that reads as a name is shown, since any other may be data.
        entries = enumerate(islice(dict.items(value), _MOST_PARTS))
        return {f"len({name})": len(value)} | {
            f"{name}[{repr(key) if type(key) is str and key.isidentifier() else i}]": each
            for i, (key, each) in entries
        }
    if kind is MethodType:
        return {name: value.__self__}
    # Python's own objects, such as loggers and locks, hold nobody's data.
    is_pythons = kind.__module__.partition(".")[0] in sys.stdlib_module_names - {"types"}
    if is_pythons or not (kind.__dictoffset__ or hasattr(kind, "__slots__")):
        return None
    state = object.__getstate__(value)
    pairs = state if isinstance(state, tuple) else (state,)
    return {f"{name}.{key}": each for part in pairs for key, each in (part or {}).items()}


def signature_of(leaves: list[tuple[str, Any]]) -> Signature:
    """Describe a call, given the leaves of its arguments."""
    types, shapes, values = list[Any](), [], []
    for name, value in leaves:
        if is_array(value):
            types.append((name, value.dtype, value.ndim, value.flags.c_contiguous))
            shapes.append((name, value.dtype, value.shape))
            continue
        if "[" not in name:  # a list that grows keeps its type
            types.append((name, type(value)))
        if text := plain_text(value):
            values.append((name, text))
    return Signature(hash(tuple(types)), tuple(shapes), tuple(values))


def plain_text(value: Any) -> str | None:
    """Return the start of a plain value's text, which tells 1 from 1.0 and equals NaN's."""
    if type(value) in (str, bytes) or (type(value) is int and value.bit_length() > 64):
        return str(hash(value))
    numpys = getattr(sys.modules.get("numpy"), "generic", ())
    return repr(value) if type(value) in _PLAIN or issubclass(type(value), numpys) else None


def sample_of(array: Any, count: int) -> int:
    """Hash about `count` evenly spaced values of an array, with its shape."""
    plain = array.view(sys.modules["numpy"].ndarray)
    return hash((plain.shape, plain.flat[:: plain.size // count | 1].tobytes()))
