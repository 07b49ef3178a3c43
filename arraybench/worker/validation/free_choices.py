"""Run NumPy code with other right answers from the functions that have more than one.

An unstable sort may order ties in any way, a partition may order each side in any way, and a
decomposition may give each vector either sign.
"""

import ctypes
import gc
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels.model import Array, Arrays
from arraybench.user.replacing import replaced

# From each position, and the start and the end of its group, to the position whose value it takes.
Order = Callable[[Array, Array, Array], Array]

_ARGSORT: Any = np.ndarray.argsort
_ARGPARTITION: Any = np.ndarray.argpartition
_PARTITION: Any = np.ndarray.partition
# The position of each factor that holds vectors, and the axis that counts them.
_VECTORS = {
    "eig": {1: -1},
    "eigh": {1: -1},
    "svd": {0: -1, 2: -2},
    "qr": {0: -1, 1: -2},
}


def _shuffled(seed: int) -> Order:
    return lambda at, start, end: _ARGSORT(start + np.random.default_rng(seed).random(at.shape) / 2)


ORDERS: tuple[Order, ...] = (
    lambda at, start, end: at,
    lambda at, start, end: np.where(at + 1 < end, at + 1, start),
    lambda at, start, end: np.where(at > start, at - 1, end - 1),
    lambda at, start, end: start + end - 1 - at,
    *map(_shuffled, range(2)),
)
ROTATED = ORDERS[1]


@dataclass(frozen=True)
class Choice:
    """One way to make every free choice in a call. The defaults are NumPy's own."""

    order: Order | None = None
    # Indices that come first among their ties, or else last.
    preferred: Array | None = None
    prefers_last: bool = False
    # With -1 or 1, a partition's pivot is moved among the values on that side, and ties stay.
    pivot_side: int = 0
    # Vectors are numbered from 1, and those are flipped whose number has this bit.
    bit: int | None = None


class FreeChoices:
    """Makes calls of one function with chosen orders and signs, and notes what was free."""

    def __init__(self, function: Function, run: Callable[[], Arrays]) -> None:
        self._function, self._run = function, run
        self.sorts = self.partitions = False
        # The number of vectors in the last call.
        self.vectors = 0
        # The arguments and the result of the last slow steps, which most calls repeat.
        self._kept: list[tuple[Function, tuple[Any, ...], Any]] = []

    def run(self, choice: Choice) -> Arrays:
        """Make one call."""
        self._choice, self.vectors = choice, 0
        modules = [m for name in ("numpy.linalg", "scipy.linalg") if (m := sys.modules.get(name))]
        flipping = {
            getattr(module, name): self._flipping(getattr(module, name), factors)
            for module in modules
            for name, factors in _VECTORS.items()
        }
        with replaced(flipping, self._function, *modules), _as_array_methods(self._sorting()):
            return self._run()

    def _sorting(self) -> dict[str, Function]:
        def argsort(keys: Array, axis: Any = -1, kind: Any = None, *more: Any, **named: Any) -> Any:
            if kind in ("stable", "mergesort") or named.get("stable") or not self._is_free(keys):
                return _ARGSORT(keys, axis, kind, *more, **named)
            return self._indices(keys, axis, None)

        def argpartition(keys: Array, kth: Any, axis: Any = -1, *more: Any, **named: Any) -> Any:
            if not self._is_free(keys):
                return _ARGPARTITION(keys, kth, axis, *more, **named)
            return self._indices(keys, axis, kth)

        def partition(keys: Array, kth: Any, axis: int = -1, *more: Any, **named: Any) -> None:
            if not self._is_free(keys):
                return _PARTITION(keys, kth, axis, *more, **named)  # type: ignore[no-any-return]
            keys[...] = np.take_along_axis(keys, self._indices(keys, axis, kth), axis)
            return None

        return {"argsort": argsort, "argpartition": argpartition, "partition": partition}

    def _is_free(self, keys: Array) -> bool:
        is_free = type(keys) is np.ndarray and keys.size > 1 and keys.dtype.kind in "biuf"
        self.sorts |= is_free
        return is_free and self._choice.order is not None

    def _indices(self, given: Array, axis: int | None, kth: Any) -> Array:
        """Return indices that sort the keys, or that partition them at `kth`, in this order."""
        keys = given.reshape(-1) if axis is None else np.moveaxis(given, axis, -1)
        indices: Array = self._once(_stable_argsort, keys)
        ordered = np.take_along_axis(keys, indices, -1)
        starts = np.ones(keys.shape, bool)
        # NaN sorts last, and ties with itself.
        starts[..., 1:] = (ordered[..., 1:] != ordered[..., :-1]) & ~np.isnan(ordered[..., :-1])
        if self._choice.preferred is not None:
            is_first = np.zeros(keys.shape, bool)
            with suppress(IndexError, ValueError):  # they are no indices into these keys
                first = (
                    self._choice.preferred.reshape(-1) if keys.ndim == 1 else self._choice.preferred
                )
                np.put_along_axis(is_first, np.moveaxis(first, axis or 0, -1), True, -1)
            indices = np.lexsort((is_first == self._choice.prefers_last, keys))
            starts[..., 1:] |= np.diff(np.take_along_axis(is_first, indices, -1))
        if not (side := self._choice.pivot_side):
            indices = self._rearranged(indices, starts)
        if kth is not None:
            self.partitions, places = True, np.asarray(kth) % keys.shape[-1]
            bounds = np.append(0, [places + (side < 0), places + (side <= 0)])
            starts[...] = np.isin(np.arange(keys.shape[-1]), bounds)
            indices = self._rearranged(indices, starts)
        return indices if axis is None else np.moveaxis(indices, -1, axis)

    def _rearranged(self, indices: Array, starts: Array) -> Array:
        """Rearrange indices within the groups that begin at `starts`."""
        assert self._choice.order is not None
        bounds = np.append(np.flatnonzero(starts), starts.size)
        start, end = (np.repeat(each, np.diff(bounds)) for each in (bounds[:-1], bounds[1:]))
        sources = self._choice.order(np.arange(starts.size), start, end)
        return indices.reshape(-1)[sources].reshape(indices.shape)

    def _flipping(self, decompose: Function, factors: dict[int, int]) -> Function:
        def flipped(*arguments: Any, **keywords: Any) -> Any:
            given = inspect.signature(decompose).bind(*arguments, **keywords)
            given.apply_defaults()
            found = (
                decompose(*arguments, **keywords)
                if given.kwargs
                else self._once(decompose, *given.args)
            )
            if not isinstance(found, tuple) or len(found) <= max(factors):  # it has no vectors
                return deepcopy(found)
            parts = list(map(np.copy, found))
            batch = parts[min(factors)].shape[:-2]
            count = max(parts[i].shape[axis] for i, axis in factors.items())
            numbers = self.vectors + 1 + np.arange(np.prod(batch, dtype=int) * count)
            self.vectors += len(numbers)
            if self._choice.bit is not None:
                signs = np.where(numbers >> self._choice.bit & 1, -1, 1).reshape(*batch, 1, count)
                for i, axis in factors.items():
                    vectors = np.moveaxis(parts[i], axis, -1)
                    vectors *= signs[..., : vectors.shape[-1]]
            return type(found)(*parts) if hasattr(found, "_fields") else tuple(parts)

        return flipped

    def _once(self, function: Function, *arguments: Any) -> Any:
        for known, given, result in self._kept:
            if known is function and all(map(np.array_equal, given, arguments)):
                return result
        given = tuple(np.copy(each) if isinstance(each, np.ndarray) else each for each in arguments)
        self._kept = [*self._kept[-1:], (function, given, function(*arguments))]
        return self._kept[-1][2]


def _stable_argsort(keys: Array) -> Any:
    return _ARGSORT(keys, kind="stable")


@contextmanager
def _as_array_methods(methods: dict[str, Function]) -> Iterator[None]:
    """Replace methods of every array, which NumPy's functions of the same names call too."""
    # Python refuses to set an attribute of a built-in type, so this writes to the type's own dict.
    members = gc.get_referents(np.ndarray.__dict__)[0]

    def install(new: dict[str, Function]) -> None:
        members.update(new)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(np.ndarray))

    originals = {name: members[name] for name in methods}
    install(methods)
    try:
        yield
    finally:
        install(originals)
