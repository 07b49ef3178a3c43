"""Correct PyTorch's NumPy layer where it answers otherwise than NumPy, or refuses a mere option."""

from collections import namedtuple
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function

_Array: Any = layer.ndarray
# The layer returns one array in place of these tuples, or mixes up tuples and lists.
_RETURN_TUPLES = ("triu_indices", "tril_indices", "triu_indices_from", "tril_indices_from")
_RETURN_TUPLES_OF_SEVERAL = ("meshgrid", "gradient", "atleast_1d", "atleast_2d", "atleast_3d")
_RETURN_LISTS = ("split", "array_split", "hsplit", "vsplit", "dsplit")
_FIELDS = {
    "eig": "eigenvalues eigenvectors",
    "eigh": "eigenvalues eigenvectors",
    "qr": "Q R",
    "slogdet": "sign logabsdet",
    "svd": "U S Vh",
}
_CONSTRUCTORS = (
    *("array", "asarray", "copy", "empty", "zeros", "ones", "full"),
    *("empty_like", "zeros_like", "ones_like", "full_like"),
)
_NARROW = {
    *(torch.int8, torch.int16, torch.int32),
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
}
_FFTS = ("fft", "fft2", "fftn")
# These leave a new array's values as they are.
_LAYOUT_OPTIONS = ("order", "subok", "device")


def correct(names: dict[str, Any]) -> None:
    """Correct the layer's array class, and the functions in `names`."""
    _Array.__init__ = _new_array
    _Array.__getitem__ = _with_negative_steps(_Array.__getitem__)
    _Array.astype = _astype
    _Array.shape = _Array.shape.setter(_set_shape)
    layer._ndarray._upcast_int_indices = _as_long_indices
    _Array.copy = _in_any_layout(_Array.copy)
    _Array.mT = property(lambda array: _Array(array.tensor.mT))
    _Array.device = property(lambda array: array.tensor.device)
    names["asarray"] = lambda a, dtype=None, *, copy=None: layer.array(a, dtype, copy=bool(copy))
    names |= {name: _in_any_layout(names[name]) for name in _CONSTRUCTORS}
    names |= {name: _returning(tuple, names[name], _Array) for name in _RETURN_TUPLES}
    names |= {name: _returning(tuple, names[name], list) for name in _RETURN_TUPLES_OF_SEVERAL}
    names |= {name: _returning(list, names[name], tuple) for name in _RETURN_LISTS}
    ufuncs = {*layer._ufuncs._unary, *layer._ufuncs._binary} & names.keys()
    names |= {name: _with_where(names[name]) for name in ufuncs}
    for name in ("cumsum", "cumprod"):
        names[name] = _counting_in_int64(names[name])
        setattr(_Array, name, names[name])
    names |= {"unique": _unique, "linspace": _linspace, "modf": _modf, "tile": _tile}
    transforms = {name: each for name, each in vars(layer.fft).items() if name.endswith(_FFTS)}
    kept = {name: _in_own_precision(each) for name, each in transforms.items()}
    names["fft"] = SimpleNamespace(**vars(layer.fft) | kept)
    names["linalg"] = linalg = SimpleNamespace(**vars(layer.linalg))
    for name, fields in _FIELDS.items():
        result: Any = namedtuple("Result", fields)  # type: ignore[misc]
        setattr(linalg, name, _returning(result._make, getattr(linalg, name), tuple))


def _returning(convert: Function, function: Function, given: type) -> Function:
    """Wrap a function so that a result of the type `given` is converted."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        return convert(result) if isinstance(result, given) else result

    return call


def _with_where(ufunc: Function) -> Function:
    """Supply a ufunc's `where`, which the layer ignores or fails on."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        if "where" not in keywords:
            return ufunc(*arguments, **keywords)
        mask, out = keywords.pop("where"), keywords.pop("out", None)
        result = ufunc(*arguments, **keywords)
        if out is None:  # NumPy leaves the other values unset
            return result
        out[...] = layer.where(mask, result, out)
        return out

    return call


def _counting_in_int64(scan: Function) -> Function:
    """Widen truth values and small integers as NumPy does, where the layer keeps their dtype."""

    def call(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        is_small = type(a) is _Array and (a.tensor.dtype in _NARROW or a.tensor.dtype is torch.bool)
        return scan(a, axis, layer.int64 if is_small and dtype is None else dtype, out)

    return call


def _in_own_precision(transform: Function) -> Function:
    """Keep single precision as NumPy does, where the layer widens to its default dtypes."""
    dtypes = layer._dtypes_impl
    single = dtypes.DefaultDTypes(torch.float32, torch.complex64, torch.int64)

    def call(a: Any, *arguments: Any, **keywords: Any) -> Any:
        usual = dtypes._default_dtypes
        if type(a) is _Array and a.tensor.dtype in (torch.float32, torch.complex64):
            dtypes._default_dtypes = single
        try:
            return transform(a, *arguments, **keywords)
        finally:
            dtypes._default_dtypes = usual

    return call


def _in_any_layout(function: Function) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        if keywords:
            keywords = {k: each for k, each in keywords.items() if k not in _LAYOUT_OPTIONS}
        return function(*arguments, **keywords)

    return call


def _new_array(self: Any, shape: Any = 0, dtype: Any = None) -> None:
    """Wrap a tensor, as the layer does, or make an unfilled array, as `np.ndarray` does."""
    self.tensor = shape if isinstance(shape, torch.Tensor) else layer.empty(shape, dtype).tensor


def _astype(self: Any, dtype: Any, *, copy: bool = True, **layout: Any) -> Any:
    """Copy even to the same dtype, since the caller may write to the result."""
    return _Array(self.tensor.to(layer.dtype(dtype).torch_dtype, copy=copy))


def _set_shape(self: Any, shape: Any) -> None:
    self.tensor = self.tensor.view(shape)


def _as_long_indices(index: Any) -> Any:
    """Widen indices of any integer dtype, where the layer leaves out the unsigned ones."""
    if isinstance(index, tuple):
        return tuple(map(_as_long_indices, index))
    return index.long() if isinstance(index, torch.Tensor) and index.dtype in _NARROW else index


def _with_negative_steps(general: Function) -> Function:
    """Wrap indexing, which gets such a slice right only if it is whole and its axis is plain."""

    def get(array: Any, index: Any) -> Any:
        items = index if type(index) is tuple else (index,)
        for item in items:
            if type(item) is slice and item.step is not None and item.step < 0:
                return general(*_flipped(array, items))
        return general(array, index)

    return get


def _flipped(array: Any, items: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """Flip the axes that have negative steps, and return the index that then means the same."""
    widths = [_axes_taken(item) for item in items]
    axis, axes, index = 0, [], []
    for item, width in zip(items, widths, strict=True):
        if type(item) is slice and item.step is not None and item.step < 0:
            start, stop, step = item.indices(length := array.shape[axis])
            item = slice(length - 1 - start, length - 1 - stop, -step)
            axes.append(axis)
        index.append(item)
        axis += array.ndim - sum(widths) if item is Ellipsis else width
    return _Array(torch.flip(array.tensor, axes)), tuple(index)


def _axes_taken(item: Any) -> int:
    if type(item) is _Array and item.tensor.dtype is torch.bool:
        return int(item.ndim)
    return 0 if item is None or item is Ellipsis else 1


def _unique(array: Any, *arguments: Any, **keywords: Any) -> Any:
    result = layer.unique(array, *arguments, **keywords)
    if keywords.get("return_inverse") and keywords.get("axis") is None:
        return result[0], result[1].reshape(layer.shape(array)), *result[2:]
    return result


def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, **more: Any
) -> Any:
    points = layer.linspace(start, stop, num + (not endpoint), **more)
    points = points if endpoint else points[:-1]
    return (points, (stop - start) / (num - endpoint)) if retstep else points


def _modf(array: Any) -> Any:
    whole = layer.trunc(array)
    return array - whole, whole


def _tile(array: Any, reps: Any) -> Any:
    return layer.tile(array, int(reps) if isinstance(reps, np.integer) else reps)
