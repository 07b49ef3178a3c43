"""Find the items that a key selects, with masks and arrays of indices too."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from arraybench.adapter.source_edits import running_span

from . import reasons
from .conversion import operand
from .extents import Extent, Selection, aligned, conformed, extent_of, filled, valid
from .integers import as_index
from .slicing import is_whole, sliced
from .tracing import current, finding_places, note
from .values import Array, Scalar, Step, Value, data_of, is_traced, new_array, result

_COLON = slice(None)
# Unrolled reads of single items are slow to compile, so each counts as this many more operations.
_ITEM_READ = 3


class Located(NamedTuple):
    """The items that a key selects, as an array through which they can be written."""

    items: Array
    # NumPy returns them as a view, and not as a copy or a scalar.
    is_view: bool
    # For arrays of indices, which can repeat: the array that they index, and JAX's key into it,
    # which is empty if it orders the axes otherwise.
    gathered: Any = None


def get_item(array: Array, key: Any) -> Any:
    """Return `array[key]`."""
    items, is_view, _ = locate(array, key)
    if is_view:
        return items
    current().spend(0 if items.ndim else _ITEM_READ)
    if items.extents:
        current().selections.add(items.token)
    return result(items.read(), [items], items.extents, items.token)


@finding_places()
def locate(array: Array, key: Any) -> Located:
    """Find the items that a key selects."""
    given = [_part(each) for each in (key if isinstance(key, tuple) else (key,))]
    rest = [_COLON] * (array.ndim - sum(map(_axes_of, given)))
    dots = next((i for i, each in enumerate(given) if each is ...), len(given))
    parts = [*given[:dots], *rest, *given[dots + 1 :]]
    if sum(map(_axes_of, parts)) != array.ndim:
        raise IndexError(f"there are too many indices for an array with {array.ndim} axes")
    if not any(isinstance(each, Array) for each in parts):
        view = sliced(array, parts)
        return Located(view, view.ndim > 0 or dots < len(given))
    # Beside an array, an integer counts as one when NumPy orders the axes of the result.
    chosen = [i for i, p in enumerate(given) if not (p is None or p is ... or type(p) is slice)]
    is_adjacent = chosen[-1] - chosen[0] == len(chosen) - 1
    basic: list[Any] = []
    indices: dict[int, Array] = {}
    for part in parts:
        if isinstance(part, Array):
            indices[sum(each is None or type(each) is slice for each in basic)] = part
        basic += [_COLON] * _axes_of(part) if isinstance(part, Array) else [part]
    view = array if all(map(is_whole, basic)) else sliced(array, basic)
    (axis, first), *others = indices.items()
    if (
        first.dtype == bool
        and _has_traced_count(first)
        and not others
        and (is_adjacent or axis == 0)
    ):
        position = next(n for n, each in enumerate(given) if each is first)
        note(reasons.mask(position, first.ndim, view.ndim - axis - first.ndim))
        return Located(_selected(view, axis, first), False)
    return _gathered(view, indices, axis if is_adjacent else 0)


def nonzero(array: Any) -> tuple[Array, ...]:
    """Return the indices of the items that are not zero, as arrays of traced length."""
    array = operand(array)
    if not _has_traced_count(array):
        return tuple(new_array(jnp.asarray(each)) for each in np.nonzero(array.buffer.data))
    mask = array if array.dtype == bool else array != 0
    found = []
    for axis in range(mask.ndim):
        ranks = extent_of(mask, axis).ranks().reshape(-1, *[1] * (mask.ndim - axis - 1))
        token = current().shared(("ranks", axis, mask.token))
        grid = new_array(jnp.broadcast_to(ranks, mask.padded_shape), mask.extents, token=token)
        found.append(get_item(grid, mask))
    return tuple(found)


def _has_traced_count(mask: Array) -> bool:
    """Tell whether a mask is anything but a whole array of known contents."""
    return bool(mask.steps or mask.extents) or is_traced(mask)


def _part(part: Any) -> Any:
    if isinstance(part, list | tuple | range | np.ndarray | jax.Array):
        part = operand(part)
        return part if all(part.padded_shape) or part.dtype == bool else part.astype(int)
    if isinstance(part, bool | np.bool_) or (isinstance(part, Scalar) and part.dtype == bool):
        raise IndexError("a single boolean cannot serve as an index under jit")
    return as_index(part) if isinstance(part, Array) and not part.ndim else part


def _axes_of(part: Any) -> int:
    if part is None or part is ...:
        return 0
    return part.ndim if isinstance(part, Array) and part.dtype == bool else 1


def _selected(array: Array, axis: int, mask: Array) -> Array:
    """Merge the axes that a mask covers into one, whose extent is that mask."""
    whole, end = array.padded_shape, axis + mask.ndim
    covered = {a - axis: each for a, each in array.extents.items() if axis <= a < end}
    data = filled(conformed(mask, whole[axis:end], covered), covered, False)
    key = mask.token, *(each.key for each in covered.values())
    extents: dict[int, Extent] = {axis: Selection(data.size, data.reshape(-1), key, running_span())}
    for own, each in array.extents.items():
        if not axis <= own < end:
            extents[own if own < axis else own - mask.ndim + 1] = each
    shape = *whole[:axis], data.size, *whole[end:]
    step = Step(
        lambda data: data.reshape(shape),
        lambda _, new: new.reshape(whole),
        lambda same: same.reshape(shape),
        (axis, key),
        reorders=axis > 0,
    )
    return array.through(step, shape, extents)


def _gathered(array: Array, given: dict[int, Array], place: int) -> Located:
    """Index with arrays of integers, whose common axes come at `place` in the result."""
    indices: dict[int, Value] = {}
    for axis, each in given.items():
        indices |= enumerate(nonzero(each) if each.dtype == bool else [each], axis)
    positions, own = aligned(list(indices.values()))
    common = np.broadcast_shapes(*(each.shape for each in positions))
    key: list[Any] = [_COLON] * array.ndim
    for axis, each in zip(indices, positions, strict=True):
        each = each if each.dtype.itemsize >= 4 else each.astype(np.int32)
        if extent := array.extents.get(axis):
            each = extent.places(jnp.where(each < 0, each + data_of(extent.length), each))
        # A write drops an index that is out of range, as that of the padding must be.
        key[axis] = (
            jnp.where(valid(own, len(common)), each, array.padded_shape[axis]) if own else each
        )
    kept = [axis for axis in range(array.ndim) if axis not in indices]
    shape = [array.padded_shape[axis] for axis in kept]
    shape[place:place] = common
    extents = {place + axis: each for axis, each in own.items()}
    for new, axis in enumerate(kept):
        if axis in array.extents:
            extents[new if new < place else new + len(common)] = array.extents[axis]
    # JAX cannot see the integers that were applied already, and so may order the axes otherwise.
    is_adjacent = max(indices) - min(indices) == len(indices) - 1
    firsts = min(indices) if is_adjacent else 0, place
    by_jax, by_numpy = ([first + n for n in range(len(common))] for first in firsts)

    def put(data: Any, new: Any) -> Any:
        return _scatter(data, tuple(key), jnp.moveaxis(new, by_numpy, by_jax))

    step = Step(
        lambda data: jnp.moveaxis(data.at[tuple(key)].get(mode="clip"), by_jax, by_numpy),
        put,
        lambda _: np.empty(shape, bool),
        (place, *((axis, each.token) for axis, each in given.items())),
        reorders=min(indices) > 0 or not all(each.is_c_ordered for each in given.values()),
    )
    own_key = tuple(key) if by_jax == by_numpy else ()
    return Located(array.through(step, shape, extents), False, (array, own_key))


def _scatter(data: Any, key: tuple[Any, ...], new: Any) -> Any:
    """Assign so that the last of several values for one place wins, as it does in NumPy."""
    if scatters_in_order():
        return data.at[key].set(new, mode="drop")
    axes = [axis for axis, each in enumerate(key) if not isinstance(each, slice)]
    indices = tuple(jnp.broadcast_arrays(*(key[axis] for axis in axes)))
    turns = jnp.arange(math.prod(indices[0].shape)).reshape(indices[0].shape)
    last = jnp.zeros([data.shape[axis] for axis in axes], int).at[indices].max(turns, mode="drop")
    winners = jnp.where(last[indices] == turns, indices[0], data.shape[axes[0]])
    return data.at[(*key[: axes[0]], winners, *key[axes[0] + 1 :])].set(new, mode="drop")


def scatters_in_order() -> bool:
    """Tell whether XLA applies the updates of a scatter one after another, as on the CPU."""
    return jax.default_backend() == "cpu"
