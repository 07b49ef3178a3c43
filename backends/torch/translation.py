"""Run NumPy code on PyTorch, through the layer that `torch.compile` uses for it.

Tensors differ from arrays in ways that change results, as in `std` and `max`, and the layer covers
those. Code that is written for the Array API needs no layer, and is given the tensors themselves.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from traceback import walk_stack
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.rebind import rebind
from arraybench.adapter.rebinding.array_api import supply_namespace

from .additions import add_functions, note_supplied
from .array_api import given_tensors, with_tensors
from .corrections import correct
from .elements import as_array
from .indexing import replace_indexing
from .linked_copies import refusing_lost_writes
from .promotion import correct_promotion
from .scalars import accept_numpys
from .shortcuts import add_shortcuts
from .ufunc_methods import add_ufunc_methods
from .updates import correct_updates
from .views import correct_views

_Array: Any = layer.ndarray
_AS_NUMPY = torch.Tensor.__array__


def translate(
    function: Function,
    place: str,
    upload: Function,
    random: Function | None = None,
    eagerly: Callable[[], AbstractContextManager[Any]] = nullcontext,
) -> Function:
    """Turn a NumPy function into a function of tensors, which makes its own arrays on `place`."""
    rebound = rebind(
        function,
        _NAMESPACE,
        upload=lambda a: _Array(upload(a)),
        random=random,
        eagerly=eagerly,
        native=_native,
    )
    takes_tensors = "for_tensors" in vars(rebound)
    call = vars(rebound).get("for_tensors", rebound)
    placing = nullcontext() if place == "cpu" else torch.device(place)

    def on_tensors(*arguments: Any) -> Any:
        arrays: Any = arguments
        if not takes_tensors:
            arrays = [_wrapped(each) for each in arguments]
        # The default dtype is the result of dividing integers. Restore it, so a port is unaffected.
        default = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)
        try:
            with placing:
                return refusing_lost_writes(lambda: _unwrapped(call(*arrays)))
        finally:
            torch.set_default_dtype(default)

    def counterpart(value: Any) -> Any:
        if type(value) is torch.Tensor:
            return value if takes_tensors else _wrapped(value)
        return vars(rebound)["counterpart"](value)

    vars(on_tensors)["counterpart"] = counterpart
    return on_tensors


def _wrapped(value: Any) -> Any:
    return as_array(_Array(value)) if type(value) is torch.Tensor else value


def _unwrapped(outputs: Any) -> Any:
    if isinstance(outputs, _Array):
        return outputs.tensor
    if isinstance(outputs, tuple | list):
        return tuple(map(_unwrapped, outputs))
    if isinstance(outputs, dict):
        return {key: _unwrapped(value) for key, value in outputs.items()}
    return outputs


def _native(function: Function) -> Function:
    return given_tensors(function, _NUMPY)


def _as_numpy(array: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    """Refuse to let NumPy compute on a tensor, since its time would pass for PyTorch's."""
    tensor = getattr(array, "tensor", array)
    # A port may do as it likes. The stack is read, since a flag would add to every timed call.
    callers = (frame.f_code.co_qualname for frame, _ in walk_stack(sys._getframe()))
    if tensor.numel() > 1 and "translate.<locals>.on_tensors" in callers:
        raise Unsupported(
            "this hands an array to code that computes with NumPy, which arraybench cannot convert",
            "write that step with NumPy's functions",
        )
    return np.array(_AS_NUMPY(tensor, dtype), copy=copy)


def _build_namespace() -> SimpleNamespace:
    # Set the layer's default dtypes here, since its own code imports the compiler, taking seconds.
    dtypes = layer._dtypes_impl
    dtypes._default_dtypes = dtypes.DefaultDTypes(torch.float64, torch.complex128, torch.int64)
    names = {name: value for name, value in vars(layer).items() if not name.startswith("_")}
    accept_numpys(names)
    correct_promotion(names)
    correct(names)
    replace_indexing()
    add_functions(names)
    correct_updates(names)
    add_shortcuts(names)
    correct_views(names)
    add_ufunc_methods(names)
    note_supplied(names, rebind(lambda: np, SimpleNamespace(**names))())
    _Array.__array__ = torch.Tensor.__array__ = _as_numpy
    supply_namespace(torch.Tensor, "torch")
    # For Array API code that meets the layer's arrays, as constants or inside an object.
    _Array.__torch_function__ = staticmethod(with_tensors)
    _Array.__array_namespace__ = lambda array, api_version=None: _NUMPY
    return SimpleNamespace(__name__="PyTorch's NumPy layer", **names)


_NAMESPACE = _build_namespace()
_NUMPY = rebind(lambda: np, _NAMESPACE)()
