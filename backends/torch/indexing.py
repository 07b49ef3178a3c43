"""Read and assign items with NumPy's meaning for negative steps, elements and overlap."""

from functools import partial
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from .edits import RECORDING, note
from .elements import as_array, element
from .linked_copies import LinkedArray, linked, written
from .overlap import have_one_base, safe_to_read
from .wording import with_flip

_Array: Any = layer.ndarray
_Index = tuple[Any, ...]
_LAYERS_GET, _LAYERS_SET = _Array.__getitem__, _Array.__setitem__
NARROW_INTEGERS = {
    *(torch.int8, torch.int16, torch.int32),
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
}
_INTEGERS = {*NARROW_INTEGERS, torch.int64}
_NUMBERS = (int, float, bool, complex, np.float64)
# An advanced index of these alone means the same to PyTorch.
_SAME_IN_PYTORCH = {torch.Tensor, slice}
# On a GPU each use of a tensor passes through Python, to place new ones. Views need none of that.
_NO_PLACING = torch._C.DisableTorchFunction
_NEGATIVE_STEP = "PyTorch has no negative steps"


def replace_indexing() -> None:
    """Replace the indexing and the iteration of the layer's array class."""
    _Array.__getitem__, _Array.__setitem__, _Array.__iter__ = _get, _set, _iterate


def _get(array: Any, index: Any) -> Any:
    items, is_basic, is_reversed = _parsed(index)
    if is_reversed:
        with _NO_PLACING():
            view, axes, rest, edit = _forward_view(array.tensor, items, is_basic)
            flip = partial(torch.flip, dims=axes)
            flipped = linked(view, flip, flip, edit) if is_basic else _Array(flip(view))
        return flipped if is_basic else _get(flipped, rest)
    if not is_basic:
        is_same = set(map(type, items)) <= _SAME_IN_PYTORCH
        return _Array(array.tensor[items]) if is_same else _LAYERS_GET(array, items)
    view = array.tensor[items]
    if view.ndim:
        return _Array(view)
    return as_array(_Array(view)) if Ellipsis in items else element(view)


def _set(array: Any, index: Any, value: Any) -> None:
    items, is_basic, is_reversed = _parsed(index)
    tensor = array.tensor
    if type(value) not in _NUMBERS:
        value = (value if isinstance(value, _Array) else layer.asarray(value)).tensor
    is_tensor = isinstance(value, torch.Tensor)
    if is_reversed:
        view, axes, rest, _ = _forward_view(tensor, items, is_basic)
        _set(flipped := _Array(view.flip(axes)), rest, value)
        view.copy_(flipped.tensor.flip(axes))
    elif not is_basic:
        with _NO_PLACING():
            items = tuple([_apart_from(tensor, each) for each in items])
            if is_tensor:
                value = safe_to_read(value, tensor, in_order=False).to(tensor.dtype)
        if set(map(type, items)) <= _SAME_IN_PYTORCH:
            tensor[items] = value
        else:
            _LAYERS_SET(array, items, value)
    else:
        with _NO_PLACING():
            if is_tensor and have_one_base(value, tensor):
                value = safe_to_read(value, tensor[items])
            tensor[items] = value
    written(array)


def _iterate(array: Any) -> Any:
    if not array.tensor.ndim:
        raise TypeError("iteration over a 0-d array")
    if array.tensor.ndim > 1:
        return map(_Array, array.tensor)
    if type(array) is LinkedArray:
        return (_Array(array.tensor[i].clone()) for i in range(len(array)))
    return (_Array(each.clone()) for each in array.tensor)


def _parsed(index: Any) -> tuple[_Index, bool, bool]:
    """Return an index's items, whether it gives a view, and whether a step is negative."""
    items = index if isinstance(index, tuple) else (index,)
    is_basic, is_reversed, is_plain = True, False, True
    for item in items:
        if type(item) is slice:
            is_reversed = is_reversed or (item.step is not None and bool(item.step < 0))
        elif type(item) is not int and item is not None and item is not Ellipsis:
            is_plain = False
    if not is_plain:
        items = tuple(map(_normalised, items))
        is_basic = all(type(each) in (int, slice) or each is None or each is ... for each in items)
    return tuple(items), is_basic, is_reversed


def _normalised(item: Any) -> Any:
    """Turn a single integer into Python's, and any array or list into a tensor that can index."""
    if isinstance(item, np.integer | np.bool_):
        return item.item()
    if isinstance(item, _Array):
        item = item.tensor
    elif isinstance(item, np.ndarray) or (isinstance(item, list | tuple | range) and len(item)):
        item = layer.asarray(item).tensor
    if isinstance(item, torch.Tensor) and (dtype := item.dtype) in _INTEGERS:
        return int(item) if not item.ndim else item if dtype is torch.int64 else item.long()
    return item


def _apart_from(target: Any, item: Any) -> Any:
    return item.clone() if isinstance(item, torch.Tensor) and have_one_base(item, target) else item


def _forward_view(tensor: Any, items: _Index, is_basic: bool) -> tuple[Any, list[int], _Index, Any]:
    """Split an index with negative steps into a view, the axes to flip, and the rest to apply.

    Also return the wording of its edit.
    """
    widths = [_axes_taken(item) for item in items]
    spare = tensor.ndim - sum(widths)
    first, rest, axes, axis, kept = [], [], [], 0, 0
    for item, width in zip(items, widths, strict=True):
        width = spare if item is Ellipsis else width
        if type(item) is slice and item.step is not None and item.step < 0:
            taken = range(*item.indices(tensor.shape[axis]))[::-1]
            first.append(slice(taken.start, taken.stop, taken.step) if taken else slice(0))
            rest.append(slice(None))
            axes.append(kept if is_basic else axis)
        else:
            first += [item] if is_basic else [slice(None)] * width
            rest.append(item)
        axis += width
        kept += 1 if item is None else 0 if type(item) is int else width
    view, later = tensor[tuple(first)], (...,) if is_basic else tuple(rest)
    if not RECORDING:
        return view, axes, later, ""
    note(_NEGATIVE_STEP, edit := with_flip(items, axes if is_basic else _moved(view, later, axes)))
    return view, axes, later, edit


def _moved(view: Any, index: _Index, axes: list[int]) -> list[int]:
    """Find where these axes are after an advanced index, as those that grow with them."""
    shape = _LAYERS_GET(_Array(view), index).shape

    def moved(axis: int) -> int:
        longer = view.new_empty(()).expand([n + (i == axis) for i, n in enumerate(view.shape)])
        other = _LAYERS_GET(_Array(longer), index).shape
        return next(i for i, length in enumerate(shape) if length != other[i])

    return [moved(axis) for axis in axes]


def _axes_taken(item: Any) -> int:
    if isinstance(item, torch.Tensor) and item.dtype is torch.bool:
        return int(item.ndim)
    return 0 if item is None or item is Ellipsis or type(item) is bool else 1
