"""Make a user's inputs repeatable, and put them into the form that workers handle."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import GeneratorType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.dtypes import precision_of
from arraybench.kernels.model import Arguments, Array, is_array
from arraybench.user.flattening import flatten, structure_of, unflatten
from arraybench.user.replacing import replaced

Inputs = Callable[[int, np.random.Generator, str], Arguments]


def for_any_backend(inputs: Inputs) -> Inputs:
    """Flatten a kernel's whole inputs, which are then asked for in a floating-point dtype alone."""

    def flattened(size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        values = flatten(inputs(size, rng, precision_of(dtype)))
        if not structure_of(values):
            return values
        # An object may be the user's only one, as that of a bound method is.
        return tuple(copy_with_strides(each) if is_array(each) else each for each in values)

    return flattened


def seed_everything(seed: int) -> None:
    """Seed the global random generators of NumPy and of Python."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


def from_users(make: Function) -> Inputs:
    """Wrap the function that `@kernel` was given as `inputs`."""

    def inputs(size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        with _repeatable(make, int(rng.integers(2**32))):
            made = make(size, rng, np.dtype(dtype))
            is_several = type(made) in (tuple, list, GeneratorType)
            values = flatten(tuple(made) if is_several else (made,))
        return unflatten(_copied_as(values, np.dtype(dtype)))

    return inputs


@contextmanager
def _repeatable(make: Function, seed: int) -> Iterator[None]:
    """Give every worker the same inputs, also from code that ignores `rng` or calls `np.empty`."""
    from unittest.mock import patch  # here, since it imports asyncio

    seed_everything(seed)
    # A copy of the module, since a library that is imported meanwhile must see NumPy's own.
    zeroing = ModuleType("numpy")
    vars(zeroing).update(vars(np), empty=np.zeros, empty_like=np.zeros_like)
    with (
        patch.object(np.random.bit_generator, "randbits", random.getrandbits, create=True),
        replaced({np: zeroing, np.empty: np.zeros, np.empty_like: np.zeros_like}, make),
    ):
        yield


def _copied_as(values: Arguments, dtype: np.dtype[Any]) -> Arguments:
    """Copy the arrays, casting the floating-point ones to `dtype` unless one already has it.

    Otherwise a forgotten `.astype(dtype)` would report one dtype's time under another's name.
    """
    wanted = {"f": dtype, "c": np.result_type(dtype, np.complex64)}
    has_dtype = any(is_array(value) and value.dtype in wanted.values() for value in values)

    def copied(array: Array) -> Array:
        return copy_with_strides(array, None if has_dtype else wanted.get(array.dtype.kind))

    return tuple(copied(value) if is_array(value) else value for value in values)
