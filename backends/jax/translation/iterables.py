"""The iterables whose items can be computed from a traced counter, so that a loop can be rolled."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from .extents import extent_of
from .integers import as_bound, greatest, least
from .values import Array, Value, concrete


@dataclass(eq=False)
class Counted:
    """An iterable with a count of items, which may be traced or None, and a way to each item."""

    count: Any
    item: Callable[[Any], Any]

    def __iter__(self) -> Iterator[Any]:
        count = concrete(self.count) if isinstance(self.count, Value) else self.count
        return map(self.item, itertools.count() if count is None else range(count))


def counted(value: Any) -> Counted | None:
    """Return an iterable as a counted one, or None if its items cannot be computed so."""
    if isinstance(value, range):
        return Counted(len(value), lambda number: value.start + number * value.step)
    if isinstance(value, Array) and value.ndim:
        return Counted(extent_of(value, 0).length, value.__getitem__)
    return value if isinstance(value, Counted) else None


def traced_range(*bounds: Any) -> Any:
    """Do as `range`, for bounds that may be traced."""
    indices = list(map(as_bound, bounds))
    if not any(isinstance(each, Value) for each in indices):
        return range(*indices)
    start, stop, step = (*([0] if len(indices) == 1 else []), *indices, 1)[:3]
    if isinstance(step, int) and abs(step) == 1:
        count = (stop - start) * step
    else:
        count = -((start - stop) // step)
    return Counted(count, lambda number: start + number * step)


def combined(function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Counted | None:
    """Return what `zip` or the like makes of counted iterables, or None for any other call."""
    if function is np.ndindex:
        sizes = arguments[0] if arguments and isinstance(arguments[0], tuple) else arguments
        return _product(*(counted(traced_range(each)) for each in sizes))
    if function is itertools.count:
        return _count(*arguments, **keywords)
    parts = list(map(counted, arguments[:1] if function is enumerate else arguments))
    if not parts or None in parts or keywords.keys() - {"start", "strict"}:
        return None
    if function is enumerate:
        return _zip(_count(*arguments[1:], **keywords), *parts)
    return _COMBINATIONS[function](*parts)


def _count(start: Any = 0, step: Any = 1) -> Counted:
    return Counted(None, lambda number: start + number * step)


def _zip(*parts: Any) -> Counted:
    counts = [each.count for each in parts if each.count is not None]
    count = reduce(least, counts) if counts else None
    return Counted(count, lambda number: tuple(each.item(number) for each in parts))


def _reversed(part: Counted) -> Counted:
    return Counted(part.count, lambda number: part.item(part.count - 1 - number))


def _product(*parts: Any) -> Counted:
    counts = [greatest(each.count, 0) for each in parts]

    def item(number: Any) -> tuple[Any, ...]:
        places = (number // math.prod(counts[n + 1 :]) % counts[n] for n in range(len(parts)))
        return tuple(each.item(place) for each, place in zip(parts, places, strict=True))

    return Counted(math.prod(counts), item)


_COMBINATIONS: dict[Any, Callable[..., Counted]] = {
    zip: _zip,
    reversed: _reversed,
    itertools.product: _product,
}
COMBINING = (*_COMBINATIONS, enumerate, np.ndindex, itertools.count)
