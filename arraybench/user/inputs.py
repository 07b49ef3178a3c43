"""Make a user's inputs repeatable, and put them into the form that workers handle."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.dtypes import precision_of
from arraybench.errors import InputError
from arraybench.kernels.model import Arguments, is_array

Inputs = Callable[[int, np.random.Generator, str], Arguments]
_PLAIN = (bool, int, float, complex, str, np.generic, type(None))


def for_any_backend(inputs: Inputs) -> Inputs:
    """Wrap a kernel's whole inputs, which are then asked for in float32 or float64 alone."""
    return lambda size, rng, dtype: inputs(size, rng, precision_of(dtype))


def seed_everything(seed: int) -> None:
    """Seed the global random generators of NumPy and of Python."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


def from_users(make: Function) -> Inputs:
    """Wrap the function that `@kernel` was given as `inputs`."""

    def inputs(size: int, rng: np.random.Generator, dtype: str) -> Arguments:
        # Every worker must get the same inputs, also from code that ignores `rng`.
        seed_everything(int(rng.integers(2**32)))
        made = make(size, rng, np.dtype(dtype))
        values = tuple(made) if isinstance(made, tuple | list) else (made,)
        for value in values:
            if not (value.dtype.kind in "biufc" if is_array(value) else is_plain(value)):
                raise InputError(
                    f"inputs returned a {type(value).__name__}; "
                    "return a tuple of numeric NumPy arrays and plain values"
                )
        return _copied_as(values, np.dtype(dtype))

    return inputs


def _copied_as(values: Arguments, dtype: np.dtype[Any]) -> Arguments:
    """Copy the arrays, casting the floating-point ones to `dtype` unless one already has it.

    Otherwise a forgotten `.astype(dtype)` would report one dtype's time under another's name.
    """
    wanted = {"f": dtype, "c": np.result_type(dtype, np.complex64)}
    has_dtype = any(is_array(value) and value.dtype in wanted.values() for value in values)
    return tuple(
        copy_with_strides(np.asarray(value), None if has_dtype else wanted.get(value.dtype.kind))
        if is_array(value)
        else value
        for value in values
    )


def is_plain(value: Any) -> bool:
    """Tell whether every backend takes a value as it is."""
    return all(map(is_plain, value)) if isinstance(value, tuple) else isinstance(value, _PLAIN)
