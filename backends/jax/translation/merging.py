"""Find one type for the values that a variable has on different paths."""

import math
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from .affine import Affine
from .conversion import mapped
from .extents import refuse_padded
from .integers import affine_of
from .values import NUMBERS, Array, Loops, Scalar, Value, cast, is_python, new_array, sample_of


@dataclass(frozen=True)
class Type:
    """What must stay the same about a number or an array that a loop or a branch passes on."""

    dtype: np.dtype[Any]
    is_python: bool = False
    # None for a scalar.
    shape: tuple[int, ...] | None = None
    is_c_ordered: bool = True

    def zeros(self) -> Any:
        """Return contents for a path on which the variable is not used."""
        return jnp.zeros(self.shape or (), self.dtype)

    def contents(self, data: Any) -> Any:
        """Convert a value's contents to this type."""
        return jnp.asarray(cast(data, self.dtype))

    def value(self, data: Any, loops: Loops = None, affine: Affine | None = None) -> Any:
        """Return a new value of this type."""
        if self.shape is not None:
            return new_array(data, None, self.is_c_ordered)
        return Scalar(data, self.is_python, loops, affine if self.dtype.kind == "i" else None)


def type_of(value: Any) -> Type | None:
    """Return the type of a number or an array, and None for anything else."""
    if isinstance(value, Array):
        if value.extents:
            refuse_padded(value, "an array that a loop or a branch passes on")
        is_whole = value.ndim < 2 or (value.is_c_ordered and not value.steps)
        return Type(value.dtype, False, value.padded_shape, is_whole)
    if isinstance(value, (Scalar, *NUMBERS)):
        return Type(np.result_type(sample_of(value)), is_python(value))
    return None


def joined(*values: Any) -> Type | None:
    """Return a type that holds each of the values, if there is one."""
    types = list(map(type_of, values))
    if (first := types[0]) is None or any(t is None or t.shape != first.shape for t in types):
        return None
    if first.shape is not None:
        is_same = all(each.dtype == first.dtype for each in values)
        return (
            replace(first, is_c_ordered=all(t and t.is_c_ordered for t in types))
            if is_same
            else None
        )
    dtype = np.result_type(*map(sample_of, values))
    if dtype.kind in "iu" and not all(_fits(each, dtype) for each in values):
        dtype = np.dtype(np.int64)
    return Type(dtype, all(map(is_python, values)))


def either(*values: Any) -> Affine | None:
    """Return an expression for an integer that is any one of these, if they are integers."""
    affines = list(map(affine_of, values))
    if None in affines:
        return None
    for base in (Affine(), *affines):
        low, high = (
            min((a - base).lowest for a in affines),
            max((a - base).highest for a in affines),
        )
        if math.isfinite(low) and math.isfinite(high):
            return base + (Affine(int(low)) if low == high else Affine.between(low, high))
    return None


def is_unchanged(a: Any, b: Any) -> bool:
    """Tell whether two leaves are one object, one view or one constant."""
    if a is b or isinstance(a, Value) or isinstance(b, Value):
        return a is b or (isinstance(a, Array) and a.is_same(b))
    is_constant = isinstance(a, (*NUMBERS, str, range, np.dtype))
    return is_constant and type(a) is type(b) and repr(a) == repr(b)


def with_leaves(nest: Any, leaves: Any) -> Any:
    """Build a nest again around other leaves."""
    rest = iter(leaves)
    return mapped(lambda _: next(rest), nest)


def are_alike(a: Any, b: Any) -> bool:
    """Tell whether two nests differ only in their leaves."""
    return repr(mapped(lambda _: 0, a)) == repr(mapped(lambda _: 0, b))


def _fits(value: Any, dtype: Any) -> bool:
    if not is_python(value) or (affine := affine_of(value)) is None or dtype.itemsize == 8:
        return True
    return bool(np.iinfo(dtype).min <= affine.lowest and affine.highest <= np.iinfo(dtype).max)
