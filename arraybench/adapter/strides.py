"""Copy an array without packing it, since its strides can decide how fast a function is."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray


def copy_with_strides(
    array: NDArray[Any],
    dtype: DTypeLike | None = None,
    empty_like: Callable[[NDArray[Any]], NDArray[Any]] = np.empty_like,
) -> NDArray[Any]:
    """Copy an array, in another dtype if one is given, and keep its order and its gaps.

    `empty_like` allocates the memory. It gets an array in C order.
    """
    dtype = np.dtype(array.dtype if dtype is None else dtype)
    if array.flags.c_contiguous:
        copy = empty_like(np.empty(array.shape, dtype))
    else:
        # A field of a structured array can have strides that are no whole number of its values.
        steps = [-(-stride // array.itemsize) for stride in array.strides]
        first, length = _extent(array.shape, steps)
        memory = empty_like(np.empty(length, dtype))
        copy = as_strided(memory[first:], array.shape, [step * dtype.itemsize for step in steps])
    copy[...] = array
    return copy.view(np.recarray) if isinstance(array, np.recarray) else copy


def underlying(array: NDArray[Any]) -> tuple[NDArray[Any], int, list[int]]:
    """Return the memory under a `copy_with_strides` as a vector, with its offset and steps."""
    steps = [stride // array.itemsize for stride in array.strides]
    first, length = _extent(array.shape, steps)
    lowest = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
    return as_strided(lowest, (length,), (array.itemsize,)), first, steps


def _extent(shape: tuple[int, ...], steps: list[int]) -> tuple[int, int]:
    """Return the position of an array's first value in the memory that it spans, and that span."""
    reaches = [(count - 1) * step for count, step in zip(shape, steps, strict=True)]
    return -sum(min(reach, 0) for reach in reaches), 1 + sum(map(abs, reaches))
