"""Give a script a backend's results in the form in which NumPy's call gives them."""

import copy
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from arraybench.adapter.base import Unsupported
from arraybench.kernels.model import Arguments, Computation, is_array
from arraybench.user.flattening import unflatten
from arraybench.user.nested import is_numeric, part_at, parts_of, set_part
from arraybench.worker.calls import copies
from arraybench.worker.results import results_of


class ResultLayout:
    """One call on NumPy, as the pattern for what later calls return and change."""

    def __init__(self, computation: Computation, inputs: Arguments) -> None:
        self._changes = computation.changes
        self._flat = copies(inputs)
        self._arguments = unflatten(self._flat)
        self._returned = computation.reference(*self._arguments)
        self.results = results_of(computation, self._returned, self._arguments)
        # Text and the length of a list could be other ones in the next call.
        changed = [part_at(self._arguments, path) for path in self._changes]
        self.is_reusable = all(map(_has_fixed_form, (self._returned, *changed)))

    def hand_back(
        self, results: tuple[Any, ...], values: list[Any], flat: Arguments
    ) -> tuple[Any, list[Any]]:
        """Write results into the script's arguments. Return its result, and where each has gone."""
        if len(results) != len(self.results):
            raise Unsupported(f"it has {len(results)} results, and had {len(self.results)} before")
        pairs = (*zip(self._flat, flat, strict=False), *zip(self._arguments, values, strict=True))
        live = {id(old): new for old, new in pairs if is_array(old) or parts_of(old) is not None}
        filler = _Filler(iter(results), live, flat)
        returned = filler.fill(self._returned)
        for path in self._changes:
            owner = part_at(values, path[:-1])
            new = filler.fill(part_at(self._arguments, path), (parts_of(owner) or {}).get(path[-1]))
            if owner is not values and not isinstance(owner, tuple | np.ndarray):
                set_part(owner, path[-1], new)
        return returned, filler.placed

    def hand_back_numpys(self, values: list[Any], flat: Arguments) -> Any:
        """Give the script the results of this very call on NumPy."""
        for old, new in zip(self._flat, flat, strict=True):
            if is_array(new) and new.flags.writeable:
                new[...] = old
        return self.hand_back(self.results, values, flat)[0]


class _Filler:
    """Copies a pattern, with the next results in the place of its numbers."""

    def __init__(self, results: Iterator[Any], live: Mapping[int, Any], flat: Arguments) -> None:
        self._results, self._live = results, live
        self._inputs = [each for each in flat if is_array(each)]
        self.placed: list[Any] = []

    def fill(self, pattern: Any, existing: Any = None) -> Any:
        existing = self._live.get(id(pattern), existing)
        if (parts := parts_of(pattern)) is None:
            if not is_numeric(pattern):
                return pattern
            self.placed.append(self._number(pattern, next(self._results), existing))
            return self.placed[-1]
        if isinstance(pattern, np.ndarray | np.generic) or hasattr(pattern, "tocsr"):
            return self._special(pattern, parts)
        old = parts_of(existing) if type(existing) is type(pattern) else None
        new = {key: self.fill(part, (old or {}).get(key)) for key, part in parts.items()}
        if isinstance(pattern, tuple):
            return getattr(pattern, "_make", type(pattern))(new.values())
        whole = copy.copy(pattern) if old is None else existing
        if isinstance(whole, list | deque):
            whole.clear()
            whole.extend(new.values())
            return whole
        keys = {str(key): key for key in pattern} if isinstance(pattern, Mapping) else {}
        for key, part in new.items():
            set_part(whole, keys.get(str(key), key), part)
        return whole

    def _number(self, pattern: Any, result: Any, existing: Any) -> Any:
        if not is_array(pattern):
            return type(pattern)(np.asarray(result)[()])
        result = np.asarray(result, pattern.dtype)
        # A library on the CPU may have worked in the script's own array.
        for array in self._inputs:
            if array.__array_interface__ == result.__array_interface__:
                return array
        is_in_place = is_array(existing) and (id(pattern) in self._live or pattern.base is not None)
        if not (is_in_place and existing.shape == result.shape and existing.flags.writeable):
            return result
        existing[...] = result
        return existing

    def _special(self, pattern: Any, parts: dict[Any, Any]) -> Any:
        if not (type(pattern) in (np.ndarray, np.recarray) and pattern.dtype.names):
            raise Unsupported(f"the check cannot give the script a {type(pattern).__name__}")
        results = [next(self._results) for _ in parts]
        whole = self._live.get(id(pattern))
        whole = np.empty_like(pattern, shape=np.shape(results[0])) if whole is None else whole
        for name, result in zip(parts, results, strict=True):
            whole[name] = result
        self.placed += [None] * len(results)
        return whole


def _has_fixed_form(value: Any) -> bool:
    if (parts := parts_of(value)) is None:
        return value is None or is_numeric(value)
    has_numbers_in_a_list = isinstance(value, list | deque) and not all(map(is_array, value))
    return not has_numbers_in_a_list and all(map(_has_fixed_form, parts.values()))
