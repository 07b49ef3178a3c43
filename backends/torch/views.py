"""Make a view exactly where NumPy makes one, and a copy elsewhere, since writes tell them apart."""

from functools import partial
from typing import Any

import torch
import torch._numpy as layer

from arraybench.adapter.base import Function

from .edits import note, noting
from .elements import as_array
from .linked_copies import LINKS, LinkedArray, join_link, linked
from .wording import as_flatten, as_reshape, from_call

_Array: Any = layer.ndarray
_LAYERS_RESHAPE = _Array.reshape
_MAKE_ARRAYS = (
    *("array", "asarray", "copy", "empty", "zeros", "ones", "full", "squeeze"),
    *("empty_like", "zeros_like", "ones_like", "full_like"),
)
_EMPTY = from_call("shape dtype=torch.float64", "torch.empty({shape}, dtype={dtype})")


def correct_views(names: dict[str, Any]) -> None:
    """Correct the layer's array class, and the functions in `names`."""
    _Array.__init__ = _new_array
    set_shape = noting(_set_shape, "a tensor's shape cannot be assigned to", as_reshape)
    _Array.shape = _Array.shape.setter(set_shape)
    _Array.reshape, _Array.ravel, _Array.flatten, _Array.copy = _reshape, _ravel, _flatten, _copy
    _Array.squeeze = _making_arrays(_Array.squeeze)
    _Array.flat = property(_flat)
    names |= {name: _making_arrays(names[name]) for name in _MAKE_ARRAYS}
    names |= {"ravel": _ravel, "flip": _flip, "rot90": _rot90, "diag": _diag}
    names["reshape"] = lambda a, shape, order="C": _reshape(layer.asarray(a), shape, order=order)
    names |= {"flipud": partial(_flip, axis=0), "fliplr": partial(_flip, axis=1)}


def _new_array(self: Any, shape: Any = 0, dtype: Any = None) -> None:
    """Wrap a tensor, as the layer does, or make an unfilled array, as `np.ndarray` does."""
    if isinstance(shape, torch.Tensor):
        self.tensor = shape
        if LINKS:
            join_link(self)
    else:
        note("PyTorch has no np.ndarray(...)", _EMPTY)
        self.tensor = layer.empty(shape, dtype).tensor
        as_array(self)


def _making_arrays(function: Function) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        # `asarray` may return its argument, which stays a scalar if it is one.
        is_same = arguments and result is arguments[0] and not result.tensor.ndim
        return as_array(_Array(result.tensor) if is_same else result)

    return call


def _set_shape(self: Any, shape: Any) -> None:
    self.tensor = self.tensor.view(shape)


def _copy(self: Any, order: str = "C") -> Any:
    """Copy in C order, as the method does and the function does not."""
    layout = torch.contiguous_format if order == "C" else torch.preserve_format
    copy = _Array(self.tensor.clone(memory_format=layout))
    return as_array(copy) if "is_array" in vars(self) else copy


def _flatten(self: Any, order: str = "C") -> Any:
    return layer.ravel(_copy(self), order)


def _ravel(a: Any, order: str = "C") -> Any:
    array = layer.asarray(a)
    if type(array) is LinkedArray:
        is_whole = array.tensor is array.link.copy
        # A view that was reversed once is not contiguous, unless the reversed axes are too short.
        if is_whole and array.link.parent is None and min(array.shape, default=0) > 1:
            return _flatten(array, order)
        array.link.is_view = False
    return layer.ravel(array, order) if array.tensor.is_contiguous() else _flatten(array, order)


def _reshape(self: Any, *shape: Any, order: str = "C") -> Any:
    result = _LAYERS_RESHAPE(self, *shape, order=order)
    # Whether NumPy can merge axes depends on the signs of their strides, which the copy has lost.
    if type(result) is LinkedArray and sum(length > 1 for length in self.shape) > 1:
        lengths = ([n for n in each.shape if n != 1] for each in (self, result))
        result.link.is_view &= next(lengths) == next(lengths)
    return as_array(result)


def _flat(self: Any) -> Any:
    tensor = self.tensor
    if tensor.ndim == 1 or tensor.is_contiguous():
        return _Array(tensor.view(-1) if tensor.ndim != 1 else tensor)

    def flattened(source: Any) -> Any:
        return source.clone(memory_format=torch.contiguous_format).view(-1)

    shape = tensor.shape
    return linked(tensor, flattened, lambda copy: copy.view(shape), as_flatten)


def _flip(m: Any, axis: Any = None) -> Any:
    tensor = layer.asarray(m).tensor
    every = tuple(range(tensor.ndim))
    axes = layer._util.normalize_axis_tuple(every if axis is None else axis, tensor.ndim)
    flip = partial(torch.flip, dims=axes)
    return linked(tensor, flip, flip, from_call("m", f"torch.flip({{m}}, {axes})"))


def _rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    there, back = (partial(torch.rot90, k=turns, dims=axes) for turns in (k, -k))
    edit = from_call("m k=1 axes=(0,1)", "torch.rot90({m}, {k}, {axes})")
    return linked(layer.asarray(m).tensor, there, back, edit)


def _diag(v: Any, k: int = 0) -> Any:
    return (layer.diagonal if layer.ndim(v) == 2 else layer.diag)(v, k)
