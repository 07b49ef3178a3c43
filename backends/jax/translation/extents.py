"""Axes whose length is traced: the array is padded to a fixed size, and a mask marks its items."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import jax.numpy as jnp
from jax import lax

from arraybench.adapter.source_edits import Span

from . import reasons
from .affine import Affine
from .integers import affine_of, integer
from .tracing import current, finding_places, note, refuse
from .values import Value, data_of, loops_of

# The origin of a slice such as `x[:i]`.
FRONT = Affine(0), 1


@dataclass(frozen=True, eq=False)
class Window:
    """The items of an axis that follow each other from an offset, as those of a slice do."""

    size: int
    offset: Any
    length: Any
    span: Span | None = None
    # The start and the step of the user's slice, which decide the places of its items in an edit.
    origin: Hashable = FRONT

    @property
    def key(self) -> Hashable:
        """Return an object that is equal for extents that are known to be the same."""
        return self.size, affine_of(self.offset), affine_of(self.length)

    @property
    def mask(self) -> Any:
        """Tell for each place whether it holds an item."""
        return (self.ranks() >= 0) & (self.ranks() < data_of(self.length))

    def ranks(self) -> Any:
        """Return the index of the item that each place holds."""
        return jnp.arange(self.size) - data_of(self.offset)

    def places(self, ranks: Any) -> Any:
        """Return the places that hold the items of these indices."""
        return ranks + data_of(self.offset)


@dataclass(frozen=True, eq=False)
class Selection:
    """The items of an axis that a boolean mask selects. Its members match those of `Window`."""

    size: int
    mask: Any
    key: Hashable
    span: Span | None

    @property
    def origin(self) -> Hashable:
        """Return what decides the places of the items in an edit."""
        return self.key

    @property
    def length(self) -> Any:
        """Count the items."""
        affine = current().shared(("length", self.key), Affine.between(0, self.size))
        with finding_places():
            count = integer(self.mask.sum(), affine)
        if isinstance(count, Value):
            count.loops = None
        return count

    def ranks(self) -> Any:
        """Return the index of the item that each place holds."""
        return jnp.cumsum(self.mask) - 1

    def places(self, ranks: Any) -> Any:
        """Return the places that hold the items of these indices. Padding follows the items."""
        padding = self.mask.sum() + jnp.cumsum(~self.mask) - 1
        order = jnp.where(self.mask, self.ranks(), padding)
        places = jnp.zeros(self.size, int).at[order].set(jnp.arange(self.size), unique_indices=True)
        return places.at[ranks].get(mode="clip")


Extent = Window | Selection


def extent_of(value: Value, axis: int) -> Extent:
    """Return the extent of any axis. One of fixed length has a window that fills it."""
    size = value.padded_shape[axis]
    return value.extents.get(axis % value.ndim) or Window(size, 0, size)


def valid(extents: dict[int, Extent], ndim: int) -> Any:
    """Return the mask of the places that are no padding, in a shape that broadcasts."""
    masks = [e.mask.reshape(-1, *[1] * (ndim - axis - 1)) for axis, e in extents.items()]
    for mask in masks[1:]:
        masks[0] = masks[0] & mask
    return masks[0]


def filled(data: Any, extents: dict[int, Extent], fill: Any) -> Any:
    """Replace the padding with a value."""
    return jnp.where(valid(extents, data.ndim), data, fill) if extents else data


def moved(data: Any, axis: int, source: Extent, target: Extent) -> Any:
    """Move the items along an axis to the places of another extent. A single item broadcasts."""
    if source.origin != target.origin:
        note(reasons.MISALIGNED)
    if source.key == target.key:
        return data
    is_equal = affine_of(source.length) == affine_of(target.length)
    if is_equal and isinstance(source, Window) and isinstance(target, Window):
        shift = source.offset - target.offset
        if isinstance(shift, int):
            edges = [(0, 0, 0)] * data.ndim
            edges[axis] = -shift, target.size - source.size + shift, 0
            return lax.pad(data, jnp.zeros((), data.dtype), edges)
    ranks = target.ranks()
    ranks = ranks if is_equal else jnp.where(data_of(source.length) == 1, 0, ranks)
    return jnp.take(data, source.places(ranks), axis, mode="clip")


@finding_places()
def conformed(value: Any, shape: Sequence[int], extents: dict[int, Extent]) -> Any:
    """Return a value's contents in a form that broadcasts to an array of this padded shape."""
    data = data_of(value)
    for axis in range(-min(getattr(value, "ndim", 0), len(shape)), 0):
        target, own = extents.get(axis + len(shape)), value.extents.get(axis + value.ndim)
        if own or (target and value.padded_shape[axis] != 1):
            target = target or Window(shape[axis], 0, shape[axis])
            data = moved(data, axis + value.ndim, extent_of(value, axis), target)
    return data


@finding_places()
def aligned(operands: Sequence[Any]) -> tuple[list[Any], dict[int, Extent]]:
    """Return the contents of operands so that they broadcast together, and the result's extents."""
    arrays = [each for each in operands if getattr(each, "ndim", 0)]
    if not any(each.extents for each in arrays):
        return list(map(data_of, operands)), {}
    ndim = max(each.ndim for each in arrays)
    shape, extents = [], {}
    for axis in range(-ndim, 0):
        own = [extent_of(each, axis) for each in arrays if each.ndim >= -axis]
        traced = [each for each in own if not isinstance(each.length, int)]
        fixed = [each.size for each in own if isinstance(each.length, int) and each.size != 1]
        if traced and not fixed:
            extents[axis + ndim] = _common(traced)
        shape.append(extents[axis + ndim].size if axis + ndim in extents else (fixed or [1])[0])
    return [conformed(each, shape, extents) for each in operands], extents


def refuse_padded(value: Value, use: str, span: Span | None = None) -> NoReturn:
    """End the attempt, since a use of an array needs its size."""
    loops = loops_of(*(each.length for each in value.extents.values()))
    cause = "changes in the loop" if loops else "depends on array values"
    refuse(
        f"under jit, {use} needs a fixed size, and the size here {cause}",
        "keep the whole array, and mask it with np.where",
        loops,
        span,
    )


def _common(extents: list[Extent]) -> Extent:
    """Return the extent of a result, whose length is that of any operand that has not one item."""
    first = extents[0]
    for other in extents[1:]:
        if affine_of(first.length) != affine_of(other.length):
            size, (a, b) = max(first.size, other.size), (first.length, other.length)
            data = jnp.where(data_of(a) == 1, data_of(b), data_of(a))
            length = integer(data, Affine.between(0, size), a, b)
            first = Window(size, 0, length, origin=first.origin)
    return first
