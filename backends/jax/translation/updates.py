"""Change arrays in place: item assignment, in-place operators, `out=` and NumPy's other ways."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from arraybench.adapter.source_edits import running_span

from . import reasons
from .conversion import on_values, operand
from .extents import conformed, filled
from .indexing import locate
from .tracing import current, note
from .ufuncs import apply
from .values import Array, Scalar, cast, sample_of

_SCATTERS = {
    **{"add": "add", "subtract": "subtract", "multiply": "multiply"},
    **{"maximum": "max", "minimum": "min"},
}


def store(array: Array, value: Any) -> None:
    """Do `array[...] = value`. The value is read first, so the two may overlap."""
    data = jnp.asarray(
        cast(conformed(operand(value), array.padded_shape, array.extents), array.dtype)
    )
    data = data.reshape(data.shape[max(data.ndim - array.ndim, 0) :])
    data = jnp.broadcast_to(data, array.padded_shape)
    array.write(filled(data, array.extents, array.read()) if array.extents else data)


def set_item(array: Array, key: Any, value: Any) -> None:
    """Do `array[key] = value`."""
    current().need()
    items = locate(array, key).items
    note(reasons.VIEW_ASSIGNMENT if array.steps else reasons.ASSIGNMENT)
    if isinstance(value, Array) and value.buffer is items.buffer and value.token is items.token:
        # This ends `array[key] += other`, which has been done through the view.
        array.buffer.updates -= value.updates - array.updates
    else:
        store(items, value)


def update(array: Array, value: Any) -> Array:
    """Store the result of an in-place operator, and return what its target is then bound to."""
    if value.dtype != array.dtype:
        note(reasons.NARROWING_UPDATE, is_needed=False)
    store(array, value)
    # JAX would bind the target to a new array, which is right until another array is read.
    array.buffer.updates |= frozenset(filter(None, [running_span()]))
    return array.alias(array.buffer.updates)


def into(out: Any, value: Any, where: Any = True) -> Any:
    """Store a result in the argument `out`, if there is one, and return it."""
    if out is None:
        return value
    note(reasons.OUT)
    if isinstance(value, tuple):
        return tuple(into(*each, where) for each in zip(out, value, strict=True))
    out = out[0] if isinstance(out, tuple) else out
    if where is True:
        store(out, value)
    else:
        mask, data = (conformed(operand(v), out.padded_shape, out.extents) for v in (where, value))
        data = jnp.where(mask, cast(data, out.dtype), out.read())
        out.write(filled(data, out.extents, out.read()))
    return out


def ufunc_at(ufunc: np.ufunc, array: Array, key: Any, *given: Any) -> None:
    """Do `ufunc.at`, which applies a ufunc again each time that an index repeats."""
    note(reasons.UFUNC_AT)
    items, _, gathered = locate(array, key)
    values = list(map(operand, given))
    if gathered is None:
        store(items, apply(ufunc, items, *values))
        return
    shape, (whole, indices) = items.padded_shape, gathered
    contents = [jnp.broadcast_to(conformed(v, shape, items.extents), shape) for v in values]
    method = _SCATTERS.get(ufunc.__name__)
    # NumPy rounds to the array's dtype after each update, and JAX's scatter before.
    dtype = np.result_type(array.dtype, *map(sample_of, values))
    if method and indices and dtype.kind == array.dtype.kind:
        unchanged = (
            items.read() if method in ("max", "min") and items.extents else method == "multiply"
        )
        data = filled(cast(contents[0], array.dtype), items.extents, unchanged)
        whole.write(getattr(whole.read().at[indices], method)(data, mode="drop"))
        return

    def update_one(flat: Any, update: Any) -> Any:
        place, *operands = update
        new = apply(ufunc, Scalar(flat[place]), *(Scalar(cast(v, dtype)) for v in operands))
        return flat.at[place].set(cast(new.read(), flat.dtype), mode="drop"), None

    data = whole.read()
    places = items.steps[-1].get(jnp.arange(data.size).reshape(data.shape))
    updates = [each.ravel() for each in (filled(places, items.extents, data.size), *contents)]
    whole.write(lax.scan(update_one, data.ravel(), updates)[0].reshape(data.shape))


def _in_place(compute: Callable[..., Any]) -> Callable[..., None]:
    """Make a function that stores in its first argument what `compute` returns for it."""

    def change(array: Array, *arguments: Any, **keywords: Any) -> None:
        note(reasons.IN_PLACE_CALL)
        store(array, compute(array, *arguments, **keywords))

    return change


def _copy_to(dst: Array, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    into(dst, src, where)


def _put(a: Any, ind: Any, v: Any, mode: str = "raise") -> Any:
    indices = jnp.ravel(jnp.asarray(ind))
    indices = {"wrap": indices % a.size, "clip": jnp.clip(indices, 0, a.size - 1)}.get(
        mode, indices
    )
    return indices, jnp.resize(jnp.asarray(v), indices.shape)


def _with_put(a: Any, *arguments: Any, **keywords: Any) -> Any:
    flat = a.flatten()
    indices, values = on_values(_put)(a, *arguments, **keywords)
    store(locate(flat, indices).items, values)
    return flat.reshape(a.shape)


def _with_mask(a: Any, mask: Any, values: Any) -> Any:
    return jnp.where(mask, cast(jnp.resize(jnp.asarray(values), a.shape), a.dtype), a)


def _from_jax(name: str) -> Callable[..., None]:
    return _in_place(on_values(lambda *a, **k: getattr(jnp, name)(*a, **k, inplace=False)))


FUNCTIONS: dict[str, Callable[..., None]] = {
    "copyto": _copy_to,
    "put": _in_place(_with_put),
    "putmask": _in_place(on_values(_with_mask)),
    **{name: _from_jax(name) for name in ("place", "fill_diagonal", "put_along_axis")},
}
METHODS: dict[str, Callable[..., None]] = {
    "fill": _in_place(lambda _, value: value),
    "put": FUNCTIONS["put"],
    "sort": _in_place(on_values(lambda a, axis=-1, kind=None, **_: jnp.sort(a, axis))),
    "partition": _in_place(on_values(jnp.partition)),
}
