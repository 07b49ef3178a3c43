"""Tell whether an update reads memory that it also writes, which PyTorch does not allow."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .edits import note
from .wording import with_cloned_source

_Layout = tuple[tuple[int, ...], tuple[int, ...], int]
_MOST_WORK: Any = 10_000


def safe_to_read(source: Any, target: Any, in_order: bool = True) -> Any:
    """Return a tensor, or a copy of it if writing to `target` would change it midway."""
    if not overlaps(source, target, in_order):
        return source
    note("PyTorch cannot update a tensor from memory that overlaps it", with_cloned_source)
    return source.clone()


def overlaps(source: Any, target: Any, in_order: bool = True) -> bool:
    """Tell whether two tensors share an element. The same view may be read and written in order."""
    if not have_one_base(source, target):
        return False
    distance, layouts = source.data_ptr() - target.data_ptr(), (_layout(source), _layout(target))
    is_same_view = distance == 0 and layouts[0] == layouts[1]
    return not in_order if is_same_view else _share(distance, *layouts)


def have_one_base(first: Any, second: Any) -> bool:
    """Tell whether two tensors are views of the same memory."""
    return base_of(first) is base_of(second)


def base_of(tensor: Any) -> Any:
    """Return the tensor that owns a view's memory, or else the tensor itself."""
    base = tensor._base
    return tensor if base is None else base


def _layout(tensor: Any) -> _Layout:
    return tensor.shape, tensor.stride(), tensor.element_size()


@lru_cache(4096)
def _share(distance: int, first: _Layout, second: _Layout) -> bool:
    # NumPy solves this from addresses alone, so these arrays need no memory of their own.
    origin = np.empty(16, np.uint8)

    def placed(offset: int, shape: tuple[int, ...], steps: tuple[int, ...], size: int) -> Any:
        strides = offset, *(step * size for step in steps)
        return as_strided(origin[:size].view(f"V{size}"), (2, *shape), strides)[1, ...]

    try:
        return np.shares_memory(placed(distance, *first), placed(0, *second), max_work=_MOST_WORK)
    except np.exceptions.TooHardError:
        return True
