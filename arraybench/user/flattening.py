"""Take the arrays out of a user's objects, and build those objects again around other arrays.

Workers copy, widen and upload a flat tuple of arrays and plain values. Any other arguments are
*flattened* into that form: a `Structure`, and then the arrays that were inside them.
"""

import io
import pickle
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.user_code import UserCode
from arraybench.kernels.model import Arguments, Array

_PLAIN = (bool, int, float, complex, str, np.generic, type(None))
_BUILT_IN = {bool, int, float, complex, str, bytes, tuple, list, dict, set, type(None), MethodType}
_SHARED = (
    *(type, FunctionType, BuiltinFunctionType, ModuleType, np.ufunc, type(np.sum)),
    *(np.random.Generator, np.random.RandomState),
)
_SPARSE_FIELDS = {
    "csr": ("data", "indices", "indptr"),
    "csc": ("data", "indices", "indptr"),
    "coo": ("data", "row", "col"),
    "dia": ("data", "offsets"),
}
_BY_NAME: dict[str, Any] = {
    form: namedtuple(form, (*fields, "shape")) for form, fields in _SPARSE_FIELDS.items()
}


@dataclass(frozen=True)
class SparseParts:
    """One of SciPy's sparse matrices, as the arrays that it is made of."""

    # The name of its class, such as "csr_matrix" or "coo_array".
    kind: str
    shape: tuple[int, ...]
    arrays: tuple[Any, ...]

    def by_name(self) -> Any:
        """Return a named tuple of the shape and the arrays, under the names that SciPy uses."""
        return _BY_NAME[self.kind[:3]](*self.arrays, self.shape)

    def built_with(self, sparse: ModuleType) -> Any:
        """Return the matrix, as a class of `scipy.sparse` or of a module like it."""
        data, *positions = self.arrays
        given = (data, tuple(positions)) if self.kind.startswith("coo") else self.arrays
        return getattr(sparse, self.kind)(given, shape=self.shape)


@dataclass(frozen=True)
class Varying:
    """Marks a number inside an object, which is to be set aside as the arrays are."""

    number: Any


def _in_scipy(parts: SparseParts) -> Any:
    return parts.built_with(sys.modules["scipy.sparse"])


@dataclass(frozen=True)
class Structure:
    """All of a call's arguments but their arrays. It is hashable, so `jit` can take it."""

    pickled: bytes
    # The classes, functions, random generators and other objects that are not copied.
    shared: tuple[Any, ...]
    # The classes of the sparse matrices, and of the objects whose arrays stayed inside them.
    sparse: tuple[str, ...]
    closed: tuple[str, ...]

    def build(
        self,
        arrays: Sequence[Any],
        convert: Function = lambda part: part,
        sparse: Callable[[SparseParts], Any] = _in_scipy,
    ) -> tuple[Any, ...]:
        """Return new arguments around `arrays`. Each array and shared object is converted."""

        def make(kind: str, position: int, *details: Any) -> Any:
            if kind == "sparse":
                name, shape, positions = details
                return sparse(SparseParts(name, shape, tuple(arrays[i] for i in positions)))
            if kind == "closed":
                return pickle.loads(details[0])
            return convert((arrays if kind == "array" else self.shared)[position])

        return tuple(_Builder(self.pickled, make).load())


class _Builder(pickle.Unpickler):
    """An unpickler that makes each object that `_Flattener` set aside, once."""

    def __init__(self, pickled: bytes, make: Function) -> None:
        super().__init__(io.BytesIO(pickled))
        self._make = make
        self._made: dict[Any, Any] = {}

    def persistent_load(self, key: Any) -> Any:
        if key[:2] not in self._made:
            self._made[key[:2]] = self._make(*key)
        return self._made[key[:2]]


def flatten(arguments: Sequence[Any]) -> Arguments:
    """Flatten a call's arguments, unless they are arrays and plain values already."""
    if all(is_own_array(each) or is_plain(each) for each in arguments):
        return tuple(arguments)
    flattener = _Flattener(pickled := io.BytesIO())
    flattener.dump(list(arguments))
    kinds = tuple(flattener.sparse), tuple(flattener.closed)
    structure = Structure(pickled.getvalue(), tuple(flattener.shared), *kinds)
    return structure, *flattener.arrays


def structure_of(arguments: Arguments) -> Structure | None:
    """Return the structure of flat arguments, or None if they needed no flattening."""
    return arguments[0] if arguments and isinstance(arguments[0], Structure) else None


def unflatten(arguments: Arguments, *converters: Any) -> tuple[Any, ...]:
    """Return the arguments as the function takes them. `converters` go to `Structure.build`."""
    structure = structure_of(arguments)
    return structure.build(arguments[1:], *converters) if structure else arguments


def is_as_built(arguments: Arguments, flat: Arguments) -> bool:
    """Tell whether built arguments are still as `flat` describes them, apart from array values.

    An iterator among them is used up by this.
    """
    now, before = (structure_of(flatten(each)) for each in (arguments, unflatten(flat)))
    return now is None or before is None or now.pickled == before.pickled


def is_plain(value: Any) -> bool:
    """Tell whether every backend takes a value as it is."""
    return all(map(is_plain, value)) if type(value) is tuple else isinstance(value, _PLAIN)


def is_own_array(value: Any) -> bool:
    """Tell whether a value is an array and nothing more, unlike a masked array or a matrix."""
    return type(value) in (np.ndarray, np.memmap, np.recarray) and not value.dtype.hasobject


def is_an_iterator(value: Any) -> bool:
    """Tell whether a value is one of Python's iterators, which flattening uses up."""
    return type(value).__module__ in ("builtins", "itertools") and isinstance(value, Iterator)


class _Flattener(pickle.Pickler):
    """A pickler that sets arrays, classes and functions aside, and refers to them by position."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.arrays: list[Array] = []
        self.shared: list[Any] = []
        self.sparse: list[str] = []
        self.closed: list[str] = []
        # Each object is kept, so that its id is not reused.
        self._keys: dict[int, tuple[Any, Any]] = {}

    def persistent_id(self, value: Any) -> Any:
        if type(value) in _BUILT_IN or is_an_iterator(value):
            return None
        if id(value) not in self._keys:
            self._keys[id(value)] = value, self._key(value)
        return self._keys[id(value)][1]

    def reducer_override(self, value: Any) -> Any:
        if is_an_iterator(value):
            return iter, (list(value),)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return tuple.__new__, (type(value), tuple(value))
        return NotImplemented

    def _key(self, value: Any) -> Any:
        if is_own_array(value) or type(value) is Varying:
            self.arrays.append(value.number if type(value) is Varying else value)
            return "array", len(self.arrays) - 1
        if isinstance(value, _SHARED):
            return self._shared(value)
        kind = type(value)
        if kind.__module__.startswith("scipy.sparse") and kind.__name__[:3] in _SPARSE_FIELDS:
            fields = (getattr(value, name) for name in _SPARSE_FIELDS[value.format])
            positions = [self.persistent_id(each)[1] for each in fields]
            self.sparse.append(kind.__name__)
            return "sparse", len(self.sparse), kind.__name__, value.shape, tuple(positions)
        if isinstance(value, np.generic | np.dtype):
            return "closed", len(self._keys), pickle.dumps(value)
        return None if _has_plain_state(value) else self._closed(value)

    def _shared(self, value: Any) -> Any:
        self.shared.append(value)
        return "shared", len(self.shared) - 1

    def _closed(self, value: Any) -> Any:
        """Keep an object whole, since its class may rely on the type and dtype of its arrays."""
        arrays: list[pickle.PickleBuffer] = []
        try:
            pickle.dumps(value, 5, buffer_callback=arrays.append)
        except Exception:  # such as a lock or an open file
            return self._shared(value)
        if arrays or hasattr(value, "__array__"):
            is_array = type(value) is np.ndarray
            self.closed.append(
                "ndarray and holds Python objects" if is_array else type(value).__name__
            )
        return "closed", len(self._keys), pickle.dumps(value, 5)


def _has_plain_state(value: Any) -> bool:
    """Tell whether an object is the user's, a container, or one with nothing but attributes."""
    kind = type(value)
    if isinstance(value, np.ndarray):
        return False
    try:
        value.__reduce_ex__(5)
    except Exception:  # such as an open file, or a factorisation that C code holds
        return isinstance(value, tuple)
    if kind.__module__ in ("collections", "functools", "types"):
        return True
    hooks = ("__reduce__", "__reduce_ex__", "__getstate__")
    is_default = all(getattr(kind, name) is getattr(object, name) for name in hooks)
    is_users = UserCode().holds(sys.modules.get(kind.__module__))
    return is_users or isinstance(value, tuple) or (is_default and hasattr(value, "__dict__"))
