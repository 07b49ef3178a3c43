"""Find which parts of its arguments a call changes."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from arraybench.kernels.model import Path
from arraybench.user.nested import numbers_in, part_at, parts_of


def changed_paths(before: Any, after: Any, path: Path, seen: set[int]) -> Iterator[Path]:
    """Yield the path of each part of `after` whose numbers are not those of `before`.

    A list, a sparse matrix and a dict that gains keys count as one part, since their lengths can
    depend on the size or on the values.
    """
    old, new = parts_of(before), parts_of(after)
    is_whole = isinstance(after, list | deque) or hasattr(after, "tocsr")
    if (
        old is None
        or new is None
        or is_whole
        or (isinstance(after, Mapping) and old.keys() != new.keys())
    ):
        old_values, new_values = ([v for _, v in numbers_in(each, [])] for each in (before, after))
        if not _are_same(old_values, new_values):
            yield path
    elif id(after) not in seen:
        for key, part in new.items():
            yield from changed_paths(old.get(key), part, [*path, key], seen | {id(after)})


def floats_in(arguments: Any) -> dict[tuple[int | str, ...], Any]:
    """Return the floating-point numbers among some arguments, by their paths."""
    found = numbers_in(arguments, [])
    return {tuple(path): each for path, each in found if isinstance(each, float | np.floating)}


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Keep each path once, and none that lies within another."""
    unique = [list(path) for path in dict.fromkeys(map(tuple, paths))]
    return [path for path in unique if not is_within(path[:-1], unique)]


def is_within(path: Path, others: Iterable[Path]) -> bool:
    """Tell whether a path is one of the others, or leads into one of them."""
    return any(path[: len(other)] == other for other in others)


def is_returned(path: Path, arguments: Any, returned: Any) -> bool:
    """Tell whether a call has returned the very arrays of a part of its arguments."""
    given = {id(value) for _, value in numbers_in(returned, [])}
    values = [value for _, value in numbers_in(part_at(arguments, path), [])]
    return all(isinstance(value, np.ndarray) and id(value) in given for value in values)


def are_equal(first: Any, second: Any) -> bool:
    """Tell whether two arrays or numbers on the host are equal, where NaN equals NaN."""
    a, b = np.asarray(first), np.asarray(second)
    return a.shape == b.shape and bool(((a == b) | ((a != a) & (b != b))).all())


def _are_same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(are_equal, first, second))
