"""Give a script a backend's results in the form in which NumPy's call gave its own."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from arraybench.kernels.model import Computation, is_array
from arraybench.user.flattening import is_own_array
from arraybench.user.nested import is_numeric, numbers_in, part_at, parts_of, set_part
from arraybench.worker.results import changed_in
from arraybench.worker.script.call_state import Key, Parts, is_leaf

# Makes one value, from the parts of a call's arguments and from its results.
_Make = Callable[[Parts, Sequence[Any]], Any]


class NoLayout(Exception):
    """A call does more than its numeric results can tell, so only NumPy's call can do it."""


@dataclass(frozen=True)
class _Result:
    """One array or number among the results."""

    kind: type
    dtype: np.dtype[Any]
    ndim: int
    order: Literal["C", "F"]
    # Where this very array was among the arguments, and whether the call wrote to it.
    origin: Key | None
    is_written: bool
    # The position of the first result that is this very array.
    first: int


class ResultLayout:
    """What one call on NumPy returned and changed, as a pattern that holds none of its arrays."""

    def __init__(
        self,
        computation: Computation,
        before: Parts,
        written: Collection[int],
        returned: Any,
        values: list[Any],
    ) -> None:
        """Describe a call that wrote to the arrays with the ids `written`, or raise `NoLayout`."""
        reader = _Reader(computation, before, written, returned, values)
        self._returned = reader.maker(returned, reader.positions.get(None))
        for position, value in enumerate(values):
            reader.maker(value, None, (position,))
        self._results, self._assignments = reader.results, reader.assignments
        self._is_finite = all(np.isfinite(value).all() for value in reader.numbers)

    def fitted(self, results: Sequence[Any], parts: Parts, in_place: bool) -> list[Any] | None:
        """Return the script's object for each result, or None if the call went another way.

        `in_place` says that the backend works in the script's own arrays.
        """
        if len(results) != len(self._results):
            return None
        fitted: list[Any] = []
        taken = [each for each in parts.values() if is_array(each)]
        for position, (like, given) in enumerate(zip(self._results, results, strict=True)):
            result = np.asarray(given)
            if result.ndim != like.ndim or not np.can_cast(result.dtype, like.dtype, "same_kind"):
                return None
            # Some libraries give NaN where NumPy raises an error.
            if self._is_finite and not np.isfinite(result).all():
                return None
            if like.kind is not np.ndarray:
                own = like.kind(result[()])
            elif like.origin is None and like.first == position:
                if any(np.may_share_memory(result, each) for each in taken):
                    return None
                taken.append(own := np.asarray(result, like.dtype, like.order))
            else:
                own = fitted[like.first] if like.origin is None else parts[like.origin]
                if own.shape != result.shape:
                    return None
                is_current = in_place or not like.is_written
                if is_current and own is not result and not np.array_equal(own, result, True):
                    return None
            fitted.append(own)
        return fitted

    def hand_back(
        self, results: Sequence[Any], fitted: list[Any], parts: Parts, in_place: bool
    ) -> Any:
        """Change the script's arguments as NumPy's call would, and return what that would."""
        for like, own, result in zip(self._results, fitted, results, strict=True):
            if like.is_written and not in_place:
                own[...] = result
        for owner, key, make in self._assignments:
            set_part(parts[owner], key, make(parts, fitted))
        return self._returned(parts, fitted)


class _Reader:
    """Finds where each part of a finished call has come from."""

    def __init__(
        self,
        computation: Computation,
        before: Parts,
        written: Collection[int],
        returned: Any,
        values: list[Any],
    ) -> None:
        self._before, self._seen = before, set[int]()
        self._origins = {id(part): key for key, part in reversed(before.items())}
        self.assignments: list[tuple[Key, Any, _Make]] = []
        self.results: list[_Result] = []
        self.numbers: list[Any] = []
        # An array's position goes by its id, and a number's by its owner's id and its key there.
        self.positions: dict[Hashable, int] = {}
        arrays = [each for each in before.values() if is_array(each)]
        found = [(returned, *each) for each in numbers_in(returned, [])]
        found += [(values, *each) for each in changed_in(computation, tuple(values))]
        for position, (root, path, value) in enumerate(found):
            place: Hashable = (id(part_at(root, path[:-1])), path[-1]) if path else None
            first = self.positions.setdefault(id(value) if is_array(value) else place, position)
            origin = self._origins.get(id(value)) if is_array(value) else None
            if is_array(value) and origin is None and first == position:
                if type(value) is not np.ndarray or not value.flags.writeable:
                    raise NoLayout
                if any(np.may_share_memory(value, each) for each in arrays):  # a view
                    raise NoLayout
                arrays.append(value)
            array, kind = np.asarray(value), np.ndarray if is_array(value) else type(value)
            if array.dtype.hasobject:  # an integer of more than 64 bits
                raise NoLayout
            order: Any = "F" if array.flags.fnc else "C"
            details = order, origin, id(value) in written, first
            self.results.append(_Result(kind, array.dtype, array.ndim, *details))
            self.numbers.append(value)
        if not all(each in self.positions for each in written):
            raise NoLayout

    def maker(self, value: Any, position: int | None, old: Key | None = None) -> _Make:
        """Return how to make a value, which is at `position` among the results or was at `old`."""
        origin = self._origins.get(id(value))
        if is_array(value):
            if not is_own_array(value):  # a backend gets a copy, whose changes are not seen
                raise NoLayout
            position = self.positions.get(id(value))
        if position is not None:
            return partial(_result, position)
        if is_leaf(value) or (parts := parts_of(value)) is None:
            if is_array(value) and origin is not None:
                return partial(_part, origin)
            # A set, for one, may have changed inside.
            if old in self._before and self._before[old] is value and isinstance(value, Hashable):
                return partial(_part, old)
            if value is None and old is None:
                return lambda *_: None
            raise NoLayout
        if origin is None or isinstance(value, tuple):
            return self._new(value, parts, origin)
        if id(value) not in self._seen:
            self._seen.add(id(value))
            self._update(value, parts, origin)
        return partial(_part, origin)

    def _makers(self, owner: Any, parts: dict[Any, Any], origin: Key | None) -> dict[Any, _Make]:
        return {
            key: self.maker(part, self.positions.get((id(owner), key)), origin and (*origin, key))
            for key, part in parts.items()
        }

    def _update(self, owner: Any, parts: dict[Any, Any], origin: Key) -> None:
        if list(parts) != [key[-1] for key in self._before if key[:-1] == origin]:
            raise NoLayout
        for key, make in self._makers(owner, parts, origin).items():
            if self._before[*origin, key] is not parts[key] or _has_numbers(parts[key], make):
                if hasattr(owner, "keys") and not (isinstance(owner, dict) and key in owner):
                    raise NoLayout
                self.assignments.append((origin, key, make))

    def _new(self, value: Any, parts: dict[Any, Any], origin: Key | None) -> _Make:
        kind: Any = type(value)
        if not isinstance(value, tuple):
            if id(value) in self._seen:  # two copies would not be one object
                raise NoLayout
            self._seen.add(id(value))
        makers = self._makers(value, parts, origin)
        if origin and not any(_has_numbers(parts[key], make) for key, make in makers.items()):
            return partial(_part, origin)
        if kind in (tuple, list) or hasattr(kind, "_make"):
            build = getattr(kind, "_make", kind)
            return lambda *call: build([make(*call) for make in makers.values()])
        if kind is dict and value.keys() == parts.keys():
            makers = {key: makers[key] for key in value}
        elif isinstance(value, dict | deque) or kind.__new__ is not object.__new__:
            raise NoLayout
        return partial(_object, kind, makers)


def _has_numbers(value: Any, make: _Make) -> bool:
    """Tell whether a value holds numbers that are results, and so may differ in another call."""
    is_made = getattr(make, "func", None) is not _part
    return is_made and not is_array(value) and (is_numeric(value) or isinstance(value, tuple))


def _result(position: int, parts: Parts, results: Sequence[Any]) -> Any:
    return results[position]


def _part(key: Key, parts: Parts, results: Sequence[Any]) -> Any:
    return parts[key]


def _object(kind: Any, makers: dict[Any, _Make], parts: Parts, results: Sequence[Any]) -> Any:
    whole = kind.__new__(kind)
    for key, make in makers.items():
        set_part(whole, key, make(parts, results))
    return whole
