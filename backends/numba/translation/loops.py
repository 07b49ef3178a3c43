"""Write the text of loops. The loop for the label `k` counts `ik` up to `nk`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numba import types
from numpy.lib.array_utils import normalize_axis_tuple

from .source import UNKNOWN
from .values import Value, require

Lines = list[str]
Label = int | str


def indented(lines: Lines) -> Lines:
    """Indent lines by one level."""
    return [f"    {line}" for line in lines]


def nest(labels: Iterable[Label], body: Lines, ranges: dict[Any, str] | None = None) -> Lines:
    """Put a body into a loop for each label, the first outermost. `ranges` replaces some bounds."""
    for label in reversed(list(labels)):
        body = [
            f"for i{label} in range({(ranges or {}).get(label, f'n{label}')}):",
            *indented(body),
        ]
    return body


def at(labels: Iterable[Label], others: dict[Any, str] | None = None) -> str:
    """Write the index of the loops' counters, with `others` in place of some."""
    return ", ".join((others or {}).get(label, f"i{label}") for label in labels)


def sizes(labels: Iterable[Label], others: dict[Any, str] | None = None) -> str:
    """Write the tuple of the loops' lengths, with `others` in place of some."""
    return tuple_of((others or {}).get(label, f"n{label}") for label in labels)


def tuple_of(items: Iterable[object]) -> str:
    """Write a tuple."""
    texts = list(map(str, items))
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def measure(array: str, labels: Iterable[Label]) -> str:
    """Write the statement that takes the loops' lengths from an array."""
    return f"{sizes(labels)} = {array}.shape"


def scalar_type(dtype: Any) -> str:
    """Write NumPy's scalar type for a dtype."""
    return f"np.{np.dtype(dtype).name}".replace("np.bool", "np.bool_")


def memory_order(array: Value) -> list[int]:
    """List an array's axes, with the one whose items are adjacent last."""
    return sorted(range(array.ndim), reverse=array.type.layout == "F")


def accumulator(dtype: Any) -> np.dtype[Any]:
    """Return the dtype to sum in. Double precision is at least as good as NumPy's pairwise sums."""
    return np.promote_types(dtype, np.float64) if np.dtype(dtype).kind in "fc" else np.dtype(dtype)


def fold(
    name: str, order: Sequence[Label], kept: Sequence[Label], dtype: Any, start: str, update: str
) -> Lines:
    """Reduce into `name` over the labels that are not kept. `update` has `{}` for the value so far.

    `name` is an array with the kept labels as its axes, or a number if there are none.
    """
    if not kept:
        first = f"{name} = {scalar_type(dtype)}({start})"
        return [first, *nest(order, [f"{name} = {update.format(name)}"])]
    split = 1 + max(map(order.index, kept))
    item = f"{name}[{at(kept)}]"
    body = [f"{item} = {update.format(item)}"]
    if inner := order[split:]:
        body = [f"so_far = {item}", *nest(inner, [f"so_far = {update.format('so_far')}"])]
        body = [line.replace("so_far", f"{name}_so_far") for line in (*body, f"{item} = so_far")]
    first = f"{name} = np.full({sizes(kept)}, {start}, {scalar_type(dtype)})"
    return [first, *nest(order[:split], body)]


def cast(code: str, is_array: bool, dtype: Any) -> str:
    """Write the conversion of an array or a number to a dtype."""
    kind = scalar_type(dtype)
    return f"({code}).astype({kind})" if is_array else f"{kind}({code})"


def for_axes(
    array: Value, axis: Value | int | None, write: Callable[[tuple[int, ...]], Lines]
) -> tuple[str, dict[str, Value], Lines]:
    """Write a body for the given axes, or for each axis if only the call can tell which.

    Return a suffix for the function's name, its parameter `axis` if it needs one, and the body.
    """
    require(array.is_array)
    known = axis.known if isinstance(axis, Value) else axis
    if known is None:
        return "all", {}, write(tuple(range(array.ndim)))
    if known is not UNKNOWN:
        axes = normalize_axis_tuple(known, array.ndim)
        return f"axis_{'_'.join(map(str, axes))}", {}, write(axes)
    assert isinstance(axis, Value)
    require(isinstance(axis.type, types.Integer))
    body = []
    for each in range(array.ndim):
        body += [f"if axis in ({each}, {each - array.ndim}):", *indented(write((each,)))]
    return "along", {"axis": axis}, [*body, "raise ValueError('axis is out of bounds')"]
