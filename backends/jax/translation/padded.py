"""NumPy's functions for arrays of traced length, which must leave the padding out."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from . import reasons
from .conversion import operand, to_jax
from .extents import Window, aligned, extent_of, filled, moved, refuse_padded, valid
from .tracing import current, note
from .values import Array, cast, result, sample_of


def _reduce(
    name: str, a: Array, axis: Any = None, *more: Any, keepdims: bool = False, **keywords: Any
) -> Any:
    axes = range(a.ndim) if axis is None else [each % a.ndim for each in np.atleast_1d(axis)]
    reduced = {own: each for own, each in a.extents.items() if own in axes}
    kept = [own for own in range(a.ndim) if keepdims or own not in axes]
    extents = {kept.index(own): each for own, each in a.extents.items() if own not in axes}
    data, given = a.read(), to_jax(keywords, name)
    if more or "where" in given or (name.startswith("arg") and axis is None and a.ndim > 1):
        refuse_padded(a, f"this form of {name}")
    if name in ("mean", "var", "std", "median") and a.dtype.kind in "biu":
        data = cast(data, np.float64)
    has_zeros = a.steps or a.buffer.token in current().selections
    if reduced and not (has_zeros and name in ("sum", "any", "count_nonzero", "norm")):
        note(reasons.MASKED_REDUCTION)
    if not reduced:
        found = _function(name)(data, axis=axis, keepdims=keepdims, **given)
    elif name in ("mean", "var", "std"):
        mask = jnp.broadcast_to(valid(reduced, a.ndim), data.shape)
        found = _function(name)(data, axis=axis, keepdims=keepdims, where=mask, **given)
    elif name == "median":
        found = jnp.nanmedian(filled(data, reduced, np.nan), axis, keepdims=keepdims)
        has_nan = jnp.isnan(filled(data, reduced, 0)).any(axis, keepdims=keepdims)
        found = jnp.where(has_nan, np.nan, found)
    else:
        if name == "norm" and given.get("ord") not in (None, 1, 2, np.inf, "fro"):
            refuse_padded(a, "this norm")
        data = filled(data, reduced, _neutral(name, a.dtype))
        if name.startswith("arg"):
            # The padding may tie with the best item, so find the first item that is the best.
            (own, extent), best = *reduced.items(), _function(name[3:])(data, axis, keepdims=True)
            is_best = filled((data == best) | (data != data), reduced, False)
            found = extent.ranks()[jnp.argmax(is_best, own, keepdims=keepdims)]
        else:
            found = _function(name)(data, axis=axis, keepdims=keepdims, **given)
    return result(found, [a], extents)


def _function(name: str) -> Any:
    return getattr(jnp.linalg if name == "norm" else jnp, name)


def _neutral(name: str, dtype: Any) -> Any:
    """Return the value that does not change a reduction."""
    if not name.endswith(("min", "max")):
        return dtype.type(name in ("prod", "cumprod", "all"))
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).max if name.endswith("min") else np.iinfo(dtype).min)
    is_min = name.endswith("min")
    return dtype.type(is_min if dtype.kind == "b" else math.inf if is_min else -math.inf)


def _accumulate(name: str, a: Array, axis: Any = None) -> Any:
    if axis is None and a.ndim > 1:
        refuse_padded(a, name)
    data = cast(a.read(), np.cumsum(sample_of(a)).dtype)
    data = getattr(jnp, name)(filled(data, a.extents, _neutral(name, data.dtype)), axis or 0)
    return result(data, [a], a.extents)


def _sort(a: Array, axis: int = -1, kind: Any = None) -> Any:
    note(reasons.MASKED_REDUCTION)
    own = {axis % a.ndim: extent_of(a, axis)}
    last = a.dtype.type(np.nan) if a.dtype.kind in "fc" else _neutral("min", a.dtype)
    extents = {n: Window(e.size, 0, e.length) if n in own else e for n, e in a.extents.items()}
    return result(jnp.sort(filled(a.read(), own, last), axis), [a], extents)


def _product(a: Any, b: Any) -> Any:
    a, b = operand(a), operand(b)
    if not (getattr(a, "ndim", 0) and getattr(b, "ndim", 0)):
        return a * b
    if max(a.ndim, b.ndim) > 2:
        refuse_padded(a if a.extents else b, "a product of stacked matrices")
    dtype = np.result_type(a.dtype, b.dtype)
    left, right, extent = cast(a.read(), dtype), cast(b.read(), dtype), extent_of(a, -1)
    if a.ndim - 1 in a.extents or 0 in b.extents:
        # Both are masked, since the padding may hold a NaN.
        right = filled(moved(right, 0, extent_of(b, 0), extent), {0: extent}, dtype.type(0))
        left = filled(left, {a.ndim - 1: extent}, dtype.type(0))
    extents = {0: a.extents[0]} if a.ndim == 2 and 0 in a.extents else {}
    extents |= {a.ndim - 1: b.extents[1]} if 1 in b.extents else {}
    return result(left @ right, [a, b], extents)


def _elementwise(name: str, count: int, *arguments: Any, **keywords: Any) -> Any:
    """Call a function that treats each item alone, and whose first `count` arguments broadcast."""
    operands: list[Any] = [each if each is None else operand(each) for each in arguments[:count]]
    contents, extents = aligned(operands)
    if name in ("where", "clip"):
        values = range(name == "where", len(operands))
        dtype = np.result_type(*(sample_of(operands[n]) for n in values if operands[n] is not None))
        contents = [
            cast(each, dtype) if n in values and each is not None else each
            for n, each in enumerate(contents)
        ]
    if "shape" in keywords:
        refuse_padded(operands[0], name)
    given, named = to_jax((arguments[count:], keywords), name)
    return result(getattr(jnp, name)(*contents, *given, **named), operands, extents)


def _without_nans(name: str, a: Array, *arguments: Any, **keywords: Any) -> Any:
    """Call a reduction that leaves out NaNs, and so leaves out padding that is made of them."""
    if a.ndim > 1:
        refuse_padded(a, name)
    note(reasons.MASKED_REDUCTION)
    data = cast(a.read(), np.result_type(a.dtype, 0.0))
    given, named = to_jax((arguments, keywords), name)
    skipping = getattr(jnp, f"nan{name.removeprefix('nan')}")
    found = skipping(
        filled(data, a.extents, np.nan),
        *(jnp.array(each) if type(each) is list else each for each in given),
        **named,
    )
    has_nan = not name.startswith("nan") and jnp.isnan(filled(data, a.extents, 0)).any()
    return result(jnp.where(has_nan, np.nan, found), [a])


def _stack(arrays: Any, axis: int = 0) -> Any:
    operands = list(map(operand, arrays))
    (contents, extents), axis = aligned(operands), axis % (operands[0].ndim + 1)
    return result(
        jnp.stack(contents, axis), operands, {n + (n >= axis): e for n, e in extents.items()}
    )


def _outer(a: Any, b: Any) -> Any:
    return operand(a).ravel()[:, None] * operand(b).ravel()


def _diff(a: Any) -> Any:
    return a[..., 1:] != a[..., :-1] if a.dtype == bool else a[..., 1:] - a[..., :-1]


_REDUCTIONS = (
    *("sum", "prod", "min", "max", "amin", "amax", "any", "all", "argmin", "argmax"),
    *("mean", "var", "std", "median", "count_nonzero", "norm"),
)
_WITHOUT_NANS = ("percentile", "quantile", "nanmean", "nanvar", "nanstd", "nanmedian")
_OF_ONE_ARRAY = ("round", "around", "nan_to_num", "angle", "zeros_like", "ones_like", "empty_like")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_reduce, name) for name in _REDUCTIONS},
    **{name: partial(_accumulate, name) for name in ("cumsum", "cumprod")},
    **{name: partial(_elementwise, name, 1) for name in (*_OF_ONE_ARRAY, "full_like")},
    **{name: partial(_elementwise, name, 3) for name in ("where", "clip")},
    **{"dot": _product, "matmul": _product, "outer": _outer, "sort": _sort, "diff": _diff},
    **{name: partial(_without_nans, name) for name in _WITHOUT_NANS},
    "stack": _stack,
    "isclose": partial(_elementwise, "isclose", 2),
}
