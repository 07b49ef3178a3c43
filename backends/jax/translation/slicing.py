"""Make the view that integers, slices and new axes select, at fixed or at traced places."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax

from arraybench.adapter.source_edits import running_span

from . import reasons
from .extents import Extent, Selection, Window, extent_of
from .integers import affine_of, as_bound, as_index, greatest, least, wrapped
from .tracing import note
from .values import Array, Step, Value, data_of


class _Range(NamedTuple):
    """The part of one axis that a view covers, and how it takes its items from that part."""

    start: Any
    size: int
    step: int = 1
    extent: Extent | None = None
    # The step of a slice whose length is traced, which applies to the items of the extent.
    stride: int = 1


def sliced(array: Array, parts: Sequence[Any]) -> Array:
    """Return the view for a key that has a part for each axis, and None for each new one."""
    ranges: list[_Range] = []
    shape: list[int] = []
    extents: dict[int, Extent] = {}
    strides: dict[int, int] = {}
    moving, variable = [], []
    for part in parts:
        if part is None:
            shape.append(1)
            continue
        axis = len(ranges)
        if isinstance(array.extents.get(axis), Selection) and not is_whole(part):
            array = packed(array, axis)
            if array.ndim == 1 and not isinstance(part, slice):
                note(reasons.SELECTED_ITEM)
        ranges.append(found := _range_of(part, extent_of(array, axis)))
        if found.extent:
            extents[len(shape)], strides[len(shape)] = found.extent, found.stride
        if isinstance(part, slice):
            shape.append(-(-found.size // abs(found.step)))
            if found.extent and not is_whole(part):
                variable.append(axis)
            elif isinstance(part.start, Value) or isinstance(part.stop, Value):
                moving.append(axis)
    if moving:
        note(reasons.moving_slice(moving, array.ndim))
    if variable:
        note(reasons.variable_slice(variable, array.ndim))
    view = array.through(_step(ranges, array.padded_shape, tuple(shape)), shape, extents)
    for axis, stride in strides.items():
        view = packed(view, axis, stride) if stride > 1 else view
    return view


def packed(array: Array, axis: int, stride: int = 1, length: int | None = None) -> Array:
    """Return a view whose padded axis starts with its items, or with every so many of them.

    If their number is known after all, and given as `length`, the view has no padding.
    """
    own = array.extents[axis]
    size = -(-own.size // stride) if length is None else length
    ranks = jnp.arange(size) * stride
    places = jnp.where(ranks < data_of(own.length), own.places(ranks), own.size)
    key = (*[slice(None)] * axis, places)
    step = Step(
        lambda data: data.at[key].get(mode="clip"),
        lambda data, new: data.at[key].set(new, mode="drop"),
        lambda same: same[(*key[:-1], slice(None, size * stride, stride))],
        (own.key, stride, length),
    )
    extents = {n: each for n, each in array.extents.items() if n != axis}
    if length is None:
        count = (own.length + stride - 1) // stride if stride > 1 else own.length
        extents[axis] = Window(size, 0, count, own.span, own.origin)
    return array.through(
        step, (*array.padded_shape[:axis], size, *array.padded_shape[axis + 1 :]), extents
    )


def is_whole(part: Any) -> bool:
    """Tell whether a part of a key is a bare colon."""
    return isinstance(part, slice) and part.start is part.stop is part.step is None


def _range_of(part: Any, own: Any) -> _Range:
    if is_whole(part):
        return _Range(0, own.size, 1, None if isinstance(own.length, int) else own)
    if not isinstance(part, slice):
        position = wrapped(as_index(part), own.length)
        if isinstance(position, int) and not 0 <= position < own.size:
            raise IndexError(f"the index {part} is outside an axis of length {own.size}")
        return _Range(own.offset + position, 1)
    step = 1 if part.step is None else part.step.__index__()
    start, stop = (None if each is None else as_bound(each) for each in (part.start, part.stop))
    low, length = _covered(start, stop, step, own.length)
    if isinstance(length, int):
        spare = (length - 1) % abs(step) if length else 0
        return _Range(own.offset + low + (spare if step < 0 else 0), length - spare, step)
    most = _most_items(start, stop, step, length)
    origin = affine_of(0 if start is None else start), step
    return _window(own.offset + low, length, step, own.size, most, origin)


def _covered(start: Any, stop: Any, step: int, length: Any) -> tuple[Any, Any]:
    """Return the lowest index that a slice spans, and how many it spans, as Python clips them."""

    def clipped(bound: Any, default: Any) -> Any:
        if bound is None:
            return default
        return least(greatest(wrapped(bound, length) + int(step < 0), 0), length)

    first, last = (start, stop) if step > 0 else (stop, start)
    low, high = clipped(first, 0), clipped(last, length)
    return low, greatest(high - low, 0)


def _most_items(start: Any, stop: Any, step: int, length: Any) -> float:
    most: float = affine_of(length).highest
    if start is not None and stop is not None:
        # Clipping never lengthens a slice whose bounds are in order.
        distance = (affine_of(stop) - affine_of(start)) * (1 if step > 0 else -1)
        most = min(most, distance.highest) if distance.lowest >= 0 else most
    return most


def _window(low: Any, length: Any, step: int, size: int, most: float, origin: Hashable) -> _Range:
    """Cover a slice of traced length with a block of fixed size, which is small if it can be."""
    block = size if most > size / 2 else max(int(most), 1)
    start = 0 if block == size else least(low, size - block)
    offset = low - start if step > 0 else start + block - low - length
    window = Window(block, offset, length, running_span(), origin)
    return _Range(start, block, 1 if step > 0 else -1, window, abs(step))


def _step(ranges: list[_Range], whole: tuple[int, ...], shape: tuple[int, ...]) -> Step:
    starts, sizes = [each.start for each in ranges], tuple(each.size for each in ranges)
    within = tuple(slice(None, None, each.step) for each in ranges)
    backward = [axis for axis, each in enumerate(ranges) if each.step < 0]
    has_gaps = any(abs(each.step) > 1 for each in ranges)
    # Each start is known to be in range, so JAX need not wrap it.
    places = [np.int64(each) if isinstance(each, int) else data_of(each) for each in starts]
    is_fixed = all(isinstance(each, int) for each in starts)
    fixed = [each if isinstance(each, int) else 0 for each in starts]

    def block_of(data: Any) -> Any:
        if sizes == whole:
            return data
        if is_fixed:
            return lax.slice(data, starts, np.add(starts, sizes).tolist())
        return lax.dynamic_slice(data, places, sizes, allow_negative_indices=False)

    def get(data: Any) -> Any:
        block = lax.rev(block_of(data), backward) if backward else block_of(data)
        if has_gaps:
            block = lax.slice(block, [0] * len(sizes), sizes, [abs(each.step) for each in ranges])
        return lax.reshape(block, shape)

    def put(data: Any, new: Any) -> Any:
        new = lax.reshape(new, [-(-each.size // abs(each.step)) for each in ranges])
        if has_gaps:
            gaps = [(0, 0, abs(each.step) - 1) for each in ranges]
            is_new = lax.pad(jnp.ones(new.shape, bool), False, gaps)
            new = lax.pad(new, jnp.zeros((), new.dtype), gaps)
        new = lax.rev(new, backward) if backward else new
        new = jnp.where(is_new, new, block_of(data)) if has_gaps else new
        if sizes == whole:
            return new
        update = partial(
            lax.dynamic_update_slice, start_indices=places, allow_negative_indices=False
        )
        is_moving_row = not is_fixed and any(n == 1 < m for n, m in zip(sizes, whole, strict=True))
        if new.size == 1 or is_moving_row or not _is_reshaped(data):
            return update(data, new)
        # On the CPU, XLA overwrites a reshaped array while it still reads `new` from it.
        is_inside = update(jnp.zeros(whole, bool), jnp.ones(sizes, bool))
        return jnp.where(is_inside, update(jnp.zeros_like(data), new), data)

    def on_numpy(array: Any) -> Any:
        block = tuple(slice(start, start + n) for start, n in zip(fixed, sizes, strict=True))
        return array[(*block, ...)][(*within, ...)].reshape(shape)

    key = shape, *((affine_of(r.start), r.size, r.step, r.extent and r.extent.key) for r in ranges)
    return Step(get, put, on_numpy, key, block=tuple((affine_of(r.start), r.size) for r in ranges))


def _is_reshaped(data: Any) -> bool:
    # JAX has no public way to the operation that made a traced value.
    primitive = getattr(getattr(data, "parent", None), "primitive", None)
    return str(primitive) in ("reshape", "squeeze", "broadcast_in_dim")
