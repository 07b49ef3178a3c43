"""Take an index apart, and compare two indices into one array by their syntax."""

import ast
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from numba import types

from arraybench.adapter.syntax import comma_separated

_WHOLE = ast.Slice()
# Constant indices are compared on axes of these lengths, of which one is odd.
_LENGTHS = 1000, 1001


def line_up(first: tuple[ast.expr, ...], second: tuple[ast.expr, ...]) -> bool:
    """Tell whether two chains of indices surely give the very same view, or share no item."""
    for one, other in zip_longest(first, second, fillvalue=_WHOLE):
        is_alike = True
        for a, b in zip_longest(comma_separated(one), comma_separated(other), fillvalue=_WHOLE):
            if ast.dump(a) == ast.dump(b):
                continue
            if not (_is_on_one_axis(a) and _is_on_one_axis(b)):
                return False
            if _are_disjoint(a, b):
                return True
            # Two numbers are either equal or not, and both are harmless.
            is_alike &= not isinstance(a, ast.Slice) and not isinstance(b, ast.Slice)
        if not is_alike:
            return False
    return True


def picks_items(kind: Any) -> bool:
    """Tell whether an index of this type has an array or a list, and so gives a copy."""
    parts = kind if isinstance(kind, types.BaseTuple) else [kind]
    return any(isinstance(each, types.Array | types.List) for each in parts)


def _is_on_one_axis(part: ast.expr) -> bool:
    return ast.unparse(part).rpartition(".")[2] not in ("None", "newaxis", "")


def _are_disjoint(a: ast.expr, b: ast.expr) -> bool:
    with suppress(ValueError, IndexError, TypeError):
        # A bound from the start and one from the end may meet on a short axis.
        bounds = [each for part in (a, b) for each in _bounds(part) if each]
        if len({ast.literal_eval(each) < 0 for each in bounds}) < 2:
            return not any(_positions(a, length) & _positions(b, length) for length in _LENGTHS)
    (start, stop), (other_start, other_stop) = _span(a), _span(b)
    return (stop is not None and stop == other_start) or (start is not None and start == other_stop)


def _bounds(part: ast.expr) -> list[ast.expr | None]:
    return [part.lower, part.upper] if isinstance(part, ast.Slice) else [part]


def _positions(part: Any, length: int) -> set[int]:
    if not isinstance(part, ast.Slice):
        return {range(length)[ast.literal_eval(part)]}
    bounds: Any = (each and ast.literal_eval(each) for each in (part.lower, part.upper, part.step))
    return set(range(length)[slice(*bounds)])


def _span(part: ast.expr) -> tuple[str | None, str | None]:
    """Return the code of the first position and of the one after the last, where they are known."""
    if not isinstance(part, ast.Slice):
        return ast.unparse(part), f"{ast.unparse(part)} + 1"
    start, stop = (ast.unparse(each) if each and not part.step else None for each in _bounds(part))
    return start, stop
