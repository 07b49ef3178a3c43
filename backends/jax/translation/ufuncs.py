"""Apply ufuncs and operators with NumPy's dtypes, or with Python's rules for Python's numbers."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from arraybench.adapter.source_edits import running_span

from . import reasons
from .conversion import operand
from .extents import aligned
from .integers import affine_of, check_overflow, computed, decided, integer
from .tracing import current, note, refuse
from .values import (
    NUMBERS,
    Scalar,
    Value,
    cast,
    concrete,
    data_of,
    is_python,
    is_traced,
    known,
    loops_of,
    result,
    sample_of,
)

_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_KEEPING_BOOLEANS = ("bitwise_and", "bitwise_or", "bitwise_xor")


def apply(ufunc: np.ufunc, *given: Any, dtype: Any = None, is_operator: bool = False) -> Any:
    """Return a ufunc's result for translated values."""
    operands, name = list(map(operand, given)), ufunc.__name__
    if all(isinstance(each, NUMBERS) or getattr(each, "is_known", False) for each in operands):
        with np.errstate(all="ignore"):
            found = ufunc(*map(data_of, operands), dtype=dtype)
        origins = [span for each in operands for span in getattr(each, "origins", ())]
        origins += [] if is_operator else [running_span()]
        return jax.tree.map(lambda each: known(each, origins), found)
    by_python = is_operator and all(map(is_python, operands))
    affines = list(map(affine_of, operands))
    are_integers = None not in affines
    is_comparison = are_integers and by_python and name in _COMPARISONS
    if is_comparison and (outcome := decided(name, *affines)) is not None:
        return outcome
    kinds = tuple(_kind_of(each, name, by_python) for each in operands)
    if by_python and are_integers and name == "power" and affines[1].lowest < 0:
        if affines[1].terms:
            cause = "a power of Python integers is a float if its exponent is negative"
            refuse(cause, "make the base a float", loops_of(*operands))
        kinds = float, int
    types = _types_of(ufunc, kinds, dtype)
    if dtype is None and _differs_in_jax(ufunc, kinds):
        note(reasons.promotion(types[0]), is_needed=False)
    contents, extents = aligned(operands)
    converted = [cast(data, own) for data, own in zip(contents, types, strict=False)]
    if name == "power" and type(operands[1]) is int:
        converted[1] = operands[1]  # JAX then multiplies
    data = getattr(jnp, name)(*converted)
    if ufunc.nout > 1:
        return tuple(result(each, operands, extents) for each in data)
    data = cast(data, types[-1])
    # Arithmetic in narrow or unsigned integers wraps around, which an expression does not.
    is_signed = data.dtype in (np.int32, np.int64)
    affine = computed(name, *affines) if are_integers and is_signed else None
    token = current().shared((name, types, *map(_token_of, operands)))
    if data.ndim:
        return result(data, operands, extents, token)
    current().spend()
    if by_python and affine:
        check_overflow(name, affine, *operands)
        return integer(data, affine, *operands)
    return Scalar(data, by_python, loops_of(*operands), affine, token)


def python_number(value: Value, dtype: Any) -> Any:
    """Convert a value with one item to one of Python's numbers."""
    if not is_traced(value):
        return np.dtype(dtype).type(concrete(value)).item()
    data = cast(value.read().reshape(()), dtype)
    return Scalar(data, True, value.loops, affine_of(value) if data.dtype.kind == "i" else None)


def _kind_of(value: Any, name: str, by_python: bool) -> Any:
    """Return what `resolve_dtypes` takes for an operand: a dtype, or a type of Python's."""
    sample = sample_of(value)
    if type(sample) is bool:
        return int if by_python and name not in _KEEPING_BOOLEANS else np.dtype(bool)
    return type(sample) if is_python(value) else sample.dtype


@cache
def _types_of(ufunc: np.ufunc, kinds: tuple[Any, ...], dtype: Any) -> tuple[Any, ...]:
    """Return the dtypes in which NumPy takes the operands, and then those of its results."""
    # NumPy compares a Python integer by its value, even with a dtype that cannot hold it.
    is_narrow = any(isinstance(k, np.dtype) and k.kind in "iu" and k.itemsize < 8 for k in kinds)
    is_strong = all(isinstance(each, type) for each in kinds)
    if is_strong or (ufunc.__name__ in _COMPARISONS and is_narrow):
        kinds = tuple(map(np.dtype, kinds))
    wanted: Any = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype,)}
    return ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout), casting="unsafe", **wanted)


@cache
def _differs_in_jax(ufunc: np.ufunc, kinds: tuple[Any, ...]) -> bool:
    wanted = _types_of(ufunc, kinds, None)[-1]
    if all(isinstance(each, type) or each == wanted for each in kinds) or wanted.kind == "b":
        return False
    samples = [each(1) if isinstance(each, type) else np.ones((), each) for each in kinds]
    found = jax.eval_shape(lambda: getattr(jnp, ufunc.__name__)(*samples))
    return bool(jax.tree.leaves(found)[-1].dtype != wanted)


def _token_of(value: Any) -> Any:
    return value.token if isinstance(value, Value) else (type(value), repr(value))
