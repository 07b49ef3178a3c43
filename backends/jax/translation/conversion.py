"""Convert between translated values and those that JAX's own functions take and return."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from types import FunctionType, MethodType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import reasons
from .extents import refuse_padded
from .tracing import note
from .values import NUMBERS, Value, cast, new_array, result, sample_of


def operand(value: Any) -> Any:
    """Return an argument of NumPy's as a translated value, or as a plain number."""
    if isinstance(value, (Value, *NUMBERS)):
        return value
    if isinstance(value, list | tuple | range):
        note(reasons.LIST, is_needed=False)
        return new_array(stacked(value))
    if isinstance(value, jax.Array | np.ndarray):
        return result(jnp.asarray(value))
    raise TypeError(f"a {type(value).__name__} cannot serve as an array")


def stacked(items: Any, dtype: Any = None) -> Any:
    """Return JAX's array of the items of a nested list, in the dtype that NumPy gives it."""
    leaves = jax.tree.leaves(items)
    if not any(isinstance(each, Value | jax.Array) for each in leaves):
        return jnp.asarray(np.array(items, dtype))
    if dtype is None:
        dtype = np.result_type(*{np.result_type(sample_of(operand(each))) for each in leaves})
    parts = []
    for (stacks, _), run in groupby(enumerate(items), _run_of):
        own = [item for _, item in run]
        if not stacks:
            parts.append(jnp.array(to_jax(own, "an array"), dtype))
            continue
        # Rows that follow each other are taken at once, as a loop may have appended thousands.
        whole = mapped(partial(_rows_from, len(own)), own[0])
        depth = (data := jnp.array(whole, dtype)).ndim - jax.tree.leaves(whole)[0].ndim
        parts.append(jnp.moveaxis(data, depth, 0))
    return jnp.concatenate(parts) if parts[1:] else parts[0]


def _rows_from(count: int, first: Any) -> Any:
    stack, number = first.row
    return stack.read()[number : number + count]


def _run_of(numbered: tuple[int, Any]) -> tuple[Any, int]:
    """Return a key that is equal for items made of successive rows of the same arrays."""
    position, item = numbered
    rows = [getattr(each, "row", None) for each in jax.tree.leaves(item)]
    if not all(rows) or len(numbers := {row[1] for row in rows if row}) != 1:
        return (), 0
    return tuple(id(row[0]) for row in rows if row), numbers.pop() - position


def to_jax(value: Any, use: str) -> Any:
    """Replace each translated value inside an argument with its contents."""
    return mapped(partial(_contents, use=use), value)


def from_jax(value: Any, sources: Sequence[Any] = ()) -> Any:
    """Replace each of JAX's arrays inside a result with a translated value."""

    def convert(leaf: Any) -> Any:
        if isinstance(leaf, jax.Array):
            return result(leaf, sources or [Value()])
        return on_values(leaf) if isinstance(leaf, FunctionType) else leaf

    return mapped(convert, value)


def on_values(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function of JAX's arrays into a function of translated values."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        given, named = to_jax((arguments, keywords), getattr(function, "__name__", "this call"))
        return from_jax(function(*given, **named), values_in((arguments, keywords)))

    return call


def leaves_of(nest: Any) -> list[Any]:
    """List what is inside tuples, lists and dicts."""
    leaves: list[Any] = []
    mapped(leaves.append, nest)
    return leaves


def values_in(nest: Any) -> list[Value]:
    """List the translated values inside tuples, lists and dicts."""
    return [each for each in leaves_of(nest) if isinstance(each, Value)]


def _contents(leaf: Any, use: str) -> Any:
    if isinstance(leaf, FunctionType | MethodType | partial):
        return lambda *a, **k: to_jax(leaf(*from_jax(a), **from_jax(k)), use)
    if not isinstance(leaf, Value):
        return leaf
    if leaf.extents:
        refuse_padded(leaf, use)
    if leaf.is_python and leaf.dtype != bool:
        # Filling a Python number's type gives the weak type that JAX has for one.
        return jax.lax.full_like(sample_of(leaf), cast(leaf.read(), leaf.dtype))
    return leaf.read()


def mapped(convert: Callable[[Any], Any], nest: Any) -> Any:
    """Convert the leaves of a nest. Unlike `jax.tree.map`, this keeps the order of a dict."""
    if type(nest) is dict:
        return {key: mapped(convert, each) for key, each in nest.items()}
    if type(nest) is slice:
        return slice(*mapped(convert, (nest.start, nest.stop, nest.step)))
    if not isinstance(nest, tuple | list):
        return convert(nest)
    items = [mapped(convert, each) for each in nest]
    return nest._make(items) if hasattr(nest, "_make") else type(nest)(items)
