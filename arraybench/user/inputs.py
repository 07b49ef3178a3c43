"""Make a user's inputs repeatable, and put them into the form that workers handle."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import GeneratorType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.kernels.model import Arguments, Array, is_array, on_arrays
from arraybench.user.flattening import flatten, unflatten
from arraybench.user.replacing import replaced

Inputs = Callable[[int, np.random.Generator, str], Arguments]


def seed_everything(seed: int) -> None:
    """Seed the global random generators of NumPy and of Python."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global random generators, and every generator that is made without a seed."""
    from unittest.mock import patch  # here, since it imports asyncio

    seed_everything(seed)
    with patch.object(np.random.bit_generator, "randbits", random.getrandbits, create=True):
        yield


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
    # A copy of the module, since a library that is imported meanwhile must see NumPy's own.
    zeroing = ModuleType("numpy")
    vars(zeroing).update(vars(np), empty=np.zeros, empty_like=np.zeros_like)
    with (
        seeded(seed),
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

    return on_arrays(copied, values)
