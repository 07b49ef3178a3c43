"""Look for a race in a user's own `prange`, by running some of its iterations in Python.

Validation sees a race only if the threads happen to meet. This does not depend on chance.
"""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from types import FrameType
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from arraybench.adapter.base import Function
from arraybench.adapter.line_trace import on_each
from arraybench.adapter.liveness import updated_in
from arraybench.adapter.syntax import tree_of
from arraybench.adapter.user_code import Place
from arraybench.user.nested import as_tuple

# These bound the lines that are run, and the bytes that are compared for one loop.
_MOST_LINES, _MOST_BYTES = 1_000_000, 2**28
_MOST_ITERATIONS = 512


class _Race(Exception):
    """Ends the call at the first race, which its message describes."""


def race_in(function: Function, arguments: tuple[Any, ...]) -> str | None:
    """Call a function in Python, and describe the first race that one of its `prange` loops has."""
    lines, watcher = count(), _Watcher()

    def within_limit(frame: FrameType) -> bool:
        if next(lines) > _MOST_LINES:
            raise TimeoutError
        return True

    def in_python(dispatcher: Any, *given: Any, **named: Any) -> Any:
        return dispatcher.py_func(*given, **named)

    def prange(_: type, *bounds: int) -> Iterator[int]:
        return watcher.iterate(range(*bounds), sys._getframe(1))

    with (
        suppress(Exception),  # a port need not run in Python
        patch.object(numba.prange, "__new__", prange),
        patch.object(CPUDispatcher, "__call__", in_python),
        on_each("line", function, within_limit),
    ):
        try:
            function(*arguments)
        except _Race as race:
            return str(race)
    return None


class _Watcher:
    """Tries each outermost `prange` once. Numba runs those inside it on one thread."""

    def __init__(self) -> None:
        self._tried: set[Place] = set()
        self._depth = 0

    def iterate(self, indices: range, frame: FrameType) -> Iterator[int]:
        """Yield the indices of a loop, after those of its trial if it has had none."""
        place = Place(frame.f_code.co_filename, frame.f_lineno)
        self._depth += 1
        try:
            if self._depth == 1 and len(indices) > 1 and place not in self._tried:
                self._tried.add(place)
                yield from _trial(indices, _shared_values(frame, place), place)
            yield from indices
        finally:
            self._depth -= 1


def _trial(indices: range, shared: list[Any], place: Place) -> Iterator[int]:
    """Yield the first indices forwards and then backwards, and leave the arrays as they were."""
    values = as_tuple(shared)
    arrays = [each for each in values if isinstance(each, np.ndarray) and each.flags.writeable]
    starts, states = [each.copy() for each in arrays], _states(shared)
    sample = indices[
        : min(_MOST_ITERATIONS, 2 + _MOST_BYTES // (1 + sum(a.nbytes for a in arrays)))
    ]
    ends = []
    for order in (sample, sample[::-1]):
        before, changes = _items(arrays), [np.zeros(each.size, int) for each in arrays]
        for index in order:
            yield index
            after = _items(arrays)
            changes = [n + (a != b) for n, a, b in zip(changes, before, after, strict=True)]
            before = after
            if any((each > 1).any() for each in changes) or _states(shared) != states:
                raise _Race(f"several iterations of {place} change the same value")
        ends.append(before)
        for array, start in zip(arrays, starts, strict=True):
            array[...] = start
    if not all(map(np.array_equal, *ends)):
        raise _Race(f"the result of {place} depends on the order of its iterations")


def _shared_values(frame: FrameType, place: Place) -> list[Any]:
    """List a function's variables, without those that Numba reduces, as in `total += row`."""
    loops = (each for each in ast.walk(tree_of(place.file)) if isinstance(each, ast.For))
    reduced = updated_in(*(each for each in loops if each.iter.lineno == place.line))
    return [value for name, value in frame.f_locals.items() if name not in reduced]


def _items(arrays: list[Any]) -> list[Any]:
    """Copy the items of each array as bytes, so that NaN equals itself."""
    return [np.frombuffer(each.tobytes(), f"V{each.itemsize}") for each in arrays]


def _states(shared: list[Any]) -> list[Any]:
    """Describe the containers and random generators, which threads cannot change safely."""
    lengths = [len(each) for each in shared if isinstance(each, list | dict | set)]
    generators = (each for each in shared if isinstance(each, np.random.Generator))
    return [lengths, *(repr(each.bit_generator.state) for each in generators)]
