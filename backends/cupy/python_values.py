"""Separate Python's part of a value from the arrays in it, to compare it or to build it again."""

import gc
import io
import pickle
from collections.abc import Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from arraybench.adapter.base import Function
from arraybench.adapter.user_code import UserCode, codes_in

_PROTOCOL = 5


def is_cupys(value: Any) -> bool:
    """Tell whether a value is one of CuPy's own objects, such as an array."""
    return type(value).__module__.partition(".")[0] == "cupy"


def take_apart(value: Any) -> tuple[bytes, list[Any]]:
    """Pickle a value, and list the parts left out: CuPy's objects, code, and the unpicklable."""
    pickler = _Pickler(pickled := io.BytesIO())
    pickler.dump(value)
    return pickled.getvalue(), pickler.parts


def put_together(pickled: bytes, parts: Sequence[Any]) -> Any:
    """Build a value that was taken apart, around these parts."""
    unpickler = _Unpickler(io.BytesIO(pickled))
    unpickler.parts = parts
    return unpickler.load()


class VariablesWatch:
    """Notices a change in the globals, cells and defaults of a function and of its helpers."""

    def __init__(self, function: Function) -> None:
        self._function = function
        # The parts are kept, so that their ids are not reused.
        self._pickled, self._parts = _variables_of(function)

    def has_seen_a_change(self) -> bool:
        """Tell whether any variable is no longer what it was. The values in arrays do not count."""
        pickled, parts = _variables_of(self._function)
        return pickled != self._pickled or list(map(id, parts)) != list(map(id, self._parts))


def _variables_of(function: Any) -> tuple[list[bytes], list[Any]]:
    code, functions = UserCode(function), [function]
    all_pickled, all_parts = [], []
    for each in functions:
        names = sorted({name for inner in codes_in(each.__code__) for name in inner.co_names})
        named = list(map(each.__globals__.get, names))
        in_cells = gc.get_referents(*each.__closure__ or ())
        pickled, parts = take_apart((named, in_cells, each.__defaults__, each.__kwdefaults__))
        all_pickled.append(pickled)
        all_parts += parts
        helpers = (part for part in parts if isinstance(part, FunctionType) and code.holds(part))
        functions += [helper for helper in helpers if helper not in functions]
    return all_pickled, all_parts


def _part(position: int) -> Any:
    """Stand in a pickle for the look-up of a part, which `_Unpickler` supplies."""


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, _PROTOCOL)
        self.parts: list[Any] = []

    # Unlike `persistent_id`, this is not called for every number, string and container.
    def reducer_override(self, value: Any) -> Any:
        if value is _part:
            return NotImplemented
        if not (isinstance(value, type | FunctionType | ModuleType) or is_cupys(value)):
            with suppress(Exception):  # such as a lock or an open file
                if not isinstance(reduced := value.__reduce_ex__(_PROTOCOL), str):
                    return reduced
        self.parts.append(value)
        return _part, (len(self.parts) - 1,)


class _Unpickler(pickle.Unpickler):
    parts: Sequence[Any]

    def find_class(self, module: str, name: str) -> Any:
        # `_part` is the only global that is pickled by its name.
        return self.parts.__getitem__
