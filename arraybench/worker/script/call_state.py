"""Note the state that a call may change, to see what it has changed or to undo that."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from arraybench.kernels.model import Array
from arraybench.user.nested import parts_of

# A path into a call's arguments, and everything in them by its path.
Key = tuple[Any, ...]
Parts = dict[Key, Any]
_LEAVES = (np.ndarray, float, int, str, type(None), complex, np.generic)
_WORDS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def is_leaf(value: Any) -> bool:
    """Tell quickly whether a value is a NumPy array or a plain one."""
    return isinstance(value, _LEAVES)


def parts_in(values: Sequence[Any]) -> Parts:
    """Return the values and all that is inside them. An object is opened at its first path only."""
    found: Parts = {}
    _add(enumerate(values), (), found, set())
    return found


def _add(items: Iterable[tuple[Any, Any]], path: Key, found: Parts, seen: set[int]) -> None:
    for key, value in items:
        found[*path, key] = value
        if not is_leaf(value) and id(value) not in seen and (parts := parts_of(value)):
            seen.add(id(value))
            _add(parts.items(), (*path, key), found, seen)


def has_same_bits(first: Array, second: Array) -> bool:
    """Compare two arrays of one dtype. NaN equals itself, and 0.0 does not equal -0.0."""
    word = _WORDS.get(first.itemsize)
    if word is None or first.size < 4096 or first.dtype.hasobject:
        return first.tobytes() == second.tobytes()
    return np.array_equal(first.view(word), second.view(word))


class Backup:
    """Holds the values of some arrays. Its memory is used again, which spares the script's heap."""

    def __init__(self) -> None:
        self._copies: list[Array] = []

    def save(self, arrays: Sequence[Array]) -> None:
        """Copy the arrays."""
        if [(a.shape, a.dtype) for a in arrays] != [(a.shape, a.dtype) for a in self._copies]:
            self._copies = [np.empty_like(each, subok=False) for each in arrays]
        for copy, array in zip(self._copies, arrays, strict=True):
            copy[...] = array

    def restore(self, arrays: Sequence[Array]) -> None:
        """Give the same arrays their saved values."""
        for copy, array in zip(self._copies, arrays, strict=True):
            array[...] = copy


@contextmanager
def draws_undone(generators: Iterable[Any]) -> Iterator[None]:
    """Put the global generators, and any among `generators`, back as they were before the block."""
    bits = (getattr(each, "bit_generator", each) for each in generators)
    states = [(each, each.state) for each in bits if isinstance(each, np.random.BitGenerator)]
    numpys, pythons = np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        for each, state in states:
            each.state = state
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
