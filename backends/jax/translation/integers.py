"""Follow what is known of traced integers through arithmetic, and compute with indices."""

import math
from itertools import product
from operator import index
from typing import Any

import jax.numpy as jnp
import numpy as np

from .affine import Affine, Symbol
from .tracing import current, refuse
from .values import Scalar, Value, cast, concrete, data_of, is_traced, loops_of

# For each comparison, the bounds of the difference within which it holds.
_HOLDS = {
    **{"less": (-math.inf, -1), "less_equal": (-math.inf, 0), "equal": (0, 0)},
    **{"greater": (1, math.inf), "greater_equal": (0, math.inf)},
}
_GROWING = ("multiply", "power", "left_shift")


def affine_of(value: Any) -> Any:
    """Return the expression of an integer, or None for any other value."""
    if isinstance(value, int | np.integer):
        return Affine(int(value))
    return getattr(value, "affine", None)


def as_index(value: Any) -> Any:
    """Return an integer as Python's, which is traced if need be."""
    if not isinstance(value, Value):
        return index(value)
    if value.dtype.kind not in "iub":
        raise TypeError(f"a value of {value.dtype} cannot serve as an integer")
    if not is_traced(value):
        return int(value.read())
    return integer(cast(value.read().reshape(()), np.int64), affine_of(value), value)


def as_bound(value: Any) -> Any:
    """Do as `as_index` for the bound of a slice or a range, which JAX cannot take traced."""
    return as_index(value) if is_traced(value) else index(value)


def integer(data: Any, affine: Affine | None, *sources: Any) -> Any:
    """Return a Python integer with these contents, which is a plain one if it is constant."""
    if affine and not affine.terms:
        return affine.constant
    scalar = Scalar(data, True, loops_of(*sources), affine, affine)
    return scalar if is_traced(scalar) else concrete(scalar)


def least(a: Any, b: Any) -> Any:
    """Return the lesser of two indices."""
    return _choice(a, b, is_least=True)


def greatest(a: Any, b: Any) -> Any:
    """Return the greater of two indices."""
    return _choice(a, b, is_least=False)


def wrapped(position: Any, length: Any) -> Any:
    """Return an index that counts from the end as one that counts from the start."""
    is_negative = position < 0
    if isinstance(is_negative, bool):
        return position + length if is_negative else position
    data = jnp.where(is_negative.read(), data_of(position + length), data_of(position))
    key = "wrapped", affine_of(position), affine_of(length)
    return integer(data, current().shared(key, Affine.of(Symbol())), position, length)


def decided(name: str, a: Affine, b: Affine) -> bool | None:
    """Return the outcome of a comparison if the bounds settle it. Other ufuncs give None."""
    if name == "not_equal":
        return None if (is_equal := decided("equal", a, b)) is None else not is_equal
    if name not in _HOLDS:
        return None
    (low, high), lowest, highest = _HOLDS[name], (a - b).lowest, (a - b).highest
    if low <= lowest and highest <= high:
        return True
    return False if highest < low or high < lowest else None


def computed(name: str, a: Affine, b: Affine | None = None) -> Affine:
    """Return the expression of a ufunc's result on integers that do not overflow."""
    if name in ("negative", "positive"):
        return a * (-1 if name == "negative" else 1)
    if b and name in ("add", "subtract"):
        return a + b if name == "add" else a - b
    if b and name == "multiply" and not (a.terms and b.terms):
        return a * b.constant if a.terms else b * a.constant
    bounds = _bounds(name, a, b) if b else (0 if name == "absolute" else -math.inf, math.inf)
    shared: Affine = current().shared((name, a, b), Affine.between(*bounds))
    return shared


def check_overflow(name: str, affine: Affine, *operands: Any) -> None:
    """Unroll the loops whose Python integers could outgrow 64 bits."""
    if name not in _GROWING or not (loops := loops_of(*operands)):
        return
    largest = _largest(affine)
    if name == "multiply":
        # A carried integer has no bounds yet. Its loop checks that it grows no faster than a sum.
        sizes = (_largest(affine_of(each)) for each in operands)
        largest = math.prod(size if math.isfinite(size) else 2**32 for size in sizes)
    if largest >= 2**63:
        refuse_overflow(loops)


def refuse_overflow(loops: Any) -> None:
    """End the attempt, since JAX has no integers without a limit."""
    refuse("a Python integer here could outgrow 64 bits", "compute it as np.int64", loops)


def _largest(affine: Affine) -> float:
    return max(affine.highest, -affine.lowest)


def _choice(a: Any, b: Any, is_least: bool) -> Any:
    difference = affine_of(a) - affine_of(b)
    if difference.highest <= 0 or difference.lowest >= 0:
        return a if (difference.highest <= 0) == is_least else b
    options = affine_of(a), affine_of(b)
    new = Affine.of(Symbol(options=options, is_least=is_least))
    data = (jnp.minimum if is_least else jnp.maximum)(data_of(a), data_of(b))
    return integer(data, current().shared((is_least, *options), new), a, b)


def _bounds(name: str, a: Affine, b: Affine) -> tuple[float, float]:
    first, second = (a.lowest, a.highest), (b.lowest, b.highest)
    if name == "remainder" and second[0] > 0:
        return 0, second[1] - 1
    if name == "bitwise_and" and max(first[0], second[0]) >= 0:
        return 0, min(high for low, high in (first, second) if low >= 0)
    if all(map(math.isfinite, (*first, *second))):
        pairs = [(int(x), int(y)) for x, y in product(first, second)]
        largest = int(max(map(abs, first)))
        if name == "multiply" or (name == "floor_divide" and second[0] > 0):
            corners = [x * y if name == "multiply" else x // y for x, y in pairs]
            return min(corners), max(corners)
        if name in ("power", "left_shift") and second[0] >= 0 and (second[1] < 64 or largest < 2):
            exponent = int(min(second[1], 64))
            limit = max(largest**exponent, 1) if name == "power" else largest << exponent
            return (0 if first[0] >= 0 else -limit), limit
        if name in ("right_shift", "bitwise_or", "bitwise_xor") and min(first[0], second[0]) >= 0:
            return 0, 2 ** int(max(first[1], second[1])).bit_length() - 1
    return -math.inf, math.inf
