"""NumPy's functions that return a view, or a copy where the layout in memory allows no view."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import reasons
from .conversion import operand, stacked, to_jax
from .extents import FRONT, refuse_padded
from .indexing import get_item
from .slicing import packed
from .tracing import note
from .values import Array, Scalar, Step, Value, cast, data_of, new_array

_REORDERING = {
    *("transpose", "permute_dims", "swapaxes", "moveaxis", "rollaxis", "matrix_transpose"),
    *("rot90", "diagonal", "diag", "einsum", "broadcast_to"),
}
_KEEPING_ORDER = {
    *("reshape", "ravel", "squeeze", "expand_dims", "atleast_1d", "atleast_2d", "atleast_3d"),
    *("split", "array_split", "hsplit", "vsplit", "dsplit", "unstack"),
}


def rearranged(name: str, array: Any, *arguments: Any, **keywords: Any) -> Any:
    """Call a function that only moves items. NumPy itself shows whether it returns a view."""
    if name.startswith("atleast") and arguments:
        return tuple(rearranged(name, each) for each in (array, *arguments))
    array = as_array(array)
    if name in ("reshape", "ravel") and array.extents:
        return _reshaped_with_padding(array, name, *arguments, **keywords)
    if array.extents and name not in ("transpose", "swapaxes", "moveaxis", "expand_dims"):
        refuse_padded(array, name)
    given, named = to_jax((arguments, keywords), name)
    by_numpy, by_jax = (partial(_call, library, name, given, named) for library in (np, jnp))
    layout = array.on_numpy()
    found = by_numpy(layout)
    if isinstance(found, np.ndarray):
        return _view_or_copy(array, name, layout, found, by_jax, by_numpy)
    if isinstance(found, np.generic):
        return Scalar(by_jax(array.read()))
    return type(found)(
        _view_or_copy(
            array, name, layout, each, partial(_nth, by_jax, n), partial(_nth, by_numpy, n)
        )
        for n, each in enumerate(found)
    )


def as_array(a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None, **_: Any) -> Any:
    """Do as `np.asarray`, which returns an array itself unless it must be converted."""
    if not isinstance(a, Array):
        data = stacked(a, dtype) if isinstance(a, list | tuple | range) else data_of(operand(a))
        return new_array(jnp.asarray(cast(data, dtype or np.result_type(data))), None, order != "F")
    keeps_order = order in (None, "K", "A")
    is_converted = copy or (dtype is not None and np.dtype(dtype) != a.dtype)
    if not is_converted and (keeps_order or a.ndim < 1):
        return a
    if not is_converted and a.buffer.is_c_ordered and a.on_numpy().flags[order]:
        return a
    data = cast(a.read(), a.dtype if dtype is None else dtype)
    is_c_ordered = a.is_c_ordered if keeps_order else order == "C"
    new = new_array(data, a.extents, is_c_ordered, a.token if data.dtype == a.dtype else None)
    if not (is_converted or a.buffer.is_c_ordered):
        new.buffer.may_alias([a.buffer, *a.buffer.aliases])
    return new


def flip(m: Any, axis: Any = None) -> Any:
    """Do as `np.flip`."""
    m = as_array(m)
    if m.extents:
        note(reasons.PADDED_FLIP)
    axes = range(m.ndim) if axis is None else [each % m.ndim for each in np.atleast_1d(axis)]
    view = get_item(m, tuple(slice(None, None, -1 if n in axes else None) for n in range(m.ndim)))
    if m.ndim == 1 and m.extents and m.extents[0].origin == FRONT:
        # The edit rolls such items back to the front.
        view.extents = {0: replace(view.extents[0], origin=FRONT)}
    return view


def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Array:
    """Do as NumPy's function of this name, whose view cannot be written to."""
    note(reasons.WINDOWS)
    x, sizes = as_array(x), np.atleast_1d(window_shape).tolist()
    axes = range(x.ndim) if axis is None else [each % x.ndim for each in np.atleast_1d(axis)]
    if x.extents:
        refuse_padded(x, "sliding_window_view")

    def get(data: Any) -> Any:
        for own, size in zip(axes, sizes, strict=True):
            places = np.arange(data.shape[own] - size + 1)[:, None], np.arange(size)
            data = jnp.moveaxis(jnp.take(data, jnp.add(*places), own, mode="clip"), own + 1, -1)
        return data

    by_numpy = partial(
        np.lib.stride_tricks.sliding_window_view, window_shape=sizes, axis=tuple(axes)
    )
    layout = x.on_numpy()
    return _view_or_copy(x, "windows", layout, by_numpy(layout), get, by_numpy)


def part_of(name: str, value: Any) -> Any:
    """Return the real or the imaginary part, which for a complex array is a view."""
    value, get = operand(value), attrgetter(name)
    if not isinstance(value, Value):
        return get(value)
    if isinstance(value, Scalar):
        return Scalar(get(value.read()), value.is_python, value.loops)
    if value.dtype.kind != "c":
        return value if name == "real" else new_array(get(value.read()), value.extents)

    def put(data: Any, new: Any) -> Any:
        return jax.lax.complex(*((new, data.imag) if name == "real" else (data.real, new)))

    view = value.through(Step(get, put, lambda same: same, name), value.padded_shape, value.extents)
    view.dtype = np.finfo(value.dtype).dtype
    return view


def _view_or_copy(
    array: Array, name: str, layout: Any, found: Any, by_jax: Any, by_numpy: Any
) -> Array:
    is_reshape = name in ("reshape", "ravel") and layout.squeeze().shape != found.squeeze().shape
    is_unknown = is_reshape and not array.buffer.is_c_ordered
    if is_unknown or not np.may_share_memory(layout, found):
        new = new_array(by_jax(array.read()), None, not is_unknown and found.flags.c_contiguous)
        new.buffer.may_alias([array.buffer, *array.buffer.aliases] if is_unknown else ())
        return new
    # Each axis of a probe has a length of its own, by which it is found again.
    lengths = by_numpy(np.empty(range(2, array.ndim + 2), bool)).shape if array.extents else ()
    extents = {lengths.index(axis + 2): each for axis, each in array.extents.items()}
    strides = [abs(each) for each in found.squeeze().strides]
    key = name, found.shape, found.strides, found.ctypes.data - layout.ctypes.data
    step = Step(by_jax, partial(_put, by_jax), by_numpy, key, strides != sorted(strides)[::-1])
    return array.through(step, found.shape, extents)


def _put(get: Callable[[Any], Any], data: Any, new: Any) -> Any:
    """Undo a function that moves items, with the transpose of that linear function."""
    wide = new.astype(np.int8) if new.dtype == bool else new
    undo = jax.linear_transpose(get, np.empty(data.shape, wide.dtype))
    restored = undo(wide)[0].astype(data.dtype)
    if new.size == data.size:
        return restored
    return jnp.where(undo(jnp.ones_like(wide))[0] != 0, restored, data)


def _reshaped_with_padding(array: Array, name: str, shape: Any = -1) -> Any:
    """Give an array of traced length a fixed shape, or add axes of length 1 to such a vector."""
    shape = shape if isinstance(shape, tuple | list) else (shape,)
    (axis, extent), *others = array.extents.items()
    if not others and all(isinstance(each, int) and each > 0 for each in shape):
        length = math.prod(shape) * extent.size // math.prod(array.padded_shape)
        return rearranged("reshape", packed(array, axis, length=length), shape)
    is_new = [isinstance(each, int) and each == 1 for each in shape]
    if array.ndim > 1 or is_new.count(False) != 1:
        refuse_padded(array, name)
    return get_item(array, tuple(None if each else slice(None) for each in is_new))


def _call(library: Any, name: str, arguments: Any, keywords: Any, array: Any) -> Any:
    if name == "einsum":
        return library.einsum(*arguments, array)
    return getattr(library, name)(array, *arguments, **keywords)


def _nth(function: Callable[[Any], Any], position: int, array: Any) -> Any:
    return function(array)[position]


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: partial(rearranged, name) for name in _REORDERING | _KEEPING_ORDER if name != "einsum"
    },
    **{name: partial(part_of, name) for name in ("real", "imag")},
    "flip": flip,
    "flipud": partial(flip, axis=0),
    "fliplr": partial(flip, axis=1),
    "asarray": as_array,
    "asanyarray": as_array,
    "ascontiguousarray": lambda a, dtype=None: rearranged("atleast_1d", as_array(a, dtype, "C")),
    "asfortranarray": lambda a, dtype=None: rearranged("atleast_1d", as_array(a, dtype, "F")),
    "copy": lambda a, order="K": as_array(a, None, order, copy=True),
}
