"""Give single values the meaning of NumPy's scalars, which are copies and never change.

In PyTorch `x[i]` is a view of `x`, and `s += 1` changes the tensor that `s` names.
"""

import ast
from collections.abc import Callable
from functools import cache
from typing import Any

import torch._numpy as layer

from arraybench.adapter.base import Function
from arraybench.adapter.source_edits import Span, running_span
from arraybench.adapter.syntax import tree_of

from .edits import RECORDING, note
from .wording import cloned, without_in_place

_Array: Any = layer.ndarray
_IN_PLACE = "PyTorch updates a single value in place, where NumPy makes a new one"


class _Watched(_Array):  # type: ignore[misc]
    """A value in a recorded call, which tells `on_use` each time that it is read."""

    on_use: Callable[[], None]
    is_element = False

    @property
    def tensor(self) -> Any:
        self.on_use()
        return vars(self)["tensor"]


def as_array(array: Any) -> Any:
    """Mark an array of no dimensions as a true array, which in-place operators change."""
    if isinstance(array, _Array):
        array.is_array = True
    return array


def is_scalar(array: Any) -> bool:
    """Tell whether NumPy would have a scalar in place of this array."""
    return not array.tensor.ndim and "is_array" not in vars(array)


def element(view: Any) -> Any:
    """Return a copy of one element of an array."""
    array = _Array(copy := view.clone())
    if RECORDING:
        span, version = running_span(), view._version

        def on_use() -> None:
            if view._version != version and not (view.equal(copy) or copy.isnan()):
                note("in PyTorch an element is a view, which a later write changes", cloned, span)

        _watch(array, on_use)
        array.is_element = True
    return array


def updated_scalar(old: Any, operation: Function, other: Any) -> Any:
    """Return the new value of `old += other`, or of another in-place operator."""
    new = operation(old, other)
    if RECORDING and (span := running_span()) and not _updates_an_item(span):
        is_same_kind = (new.shape, new.dtype) == (old.shape, old.dtype)
        if getattr(old, "is_element", False) or not is_same_kind:
            note(_IN_PLACE, without_in_place, span)
        else:  # it matters only if the old value has another name
            _watch(old, lambda: note(_IN_PLACE, without_in_place, span))
    return new


def _watch(array: Any, on_use: Callable[[], None]) -> None:
    array.__class__, array.on_use = _Watched, on_use


def _updates_an_item(span: Span) -> bool:
    return span in _item_updates(span.file)


@cache
def _item_updates(file: str) -> set[Span]:
    updates = (n for n in ast.walk(tree_of(file)) if isinstance(n, ast.AugAssign))
    return {Span.of(file, each) for each in updates if isinstance(each.target, ast.Subscript)}
