"""Pass tensors to Array API code, from code that runs on the NumPy layer."""

from typing import Any

import torch
import torch._numpy as layer
from torch.utils._pytree import tree_map_only

from arraybench.adapter.base import Function
from arraybench.adapter.rebinding.target import ORIGINAL

_Array: Any = layer.ndarray


def given_tensors(function: Function, numpy: Any) -> Function:
    """Wrap Array API code for any caller. `numpy` is the namespace of the layer's arrays."""

    def as_array(value: Any) -> Any:
        if type(value) is type(torch) and value.__name__.endswith("torch"):
            return numpy
        return _Array(value) if type(value) is torch.Tensor else value

    def call(*arguments: Any, **keywords: Any) -> Any:
        kinds = set()

        def as_tensor(value: Any) -> Any:
            kinds.add(_Array if isinstance(value, _Array) else type(value))
            if isinstance(value, layer.DType | type):
                return getattr(value, "torch_dtype", value)
            return value.tensor if isinstance(value, _Array) else value

        given = _replaced(as_tensor, (arguments, keywords), set())
        result = function(*given[0], **given[1])
        # A caller that has tensors is Array API code too, and expects tensors back.
        if _Array not in kinds or torch.Tensor in kinds:
            return result
        return _replaced(as_array, (result, given), set())[0]

    vars(call)["for_tensors"] = function
    return call


def _replaced(change: Function, value: Any, seen: set[int]) -> Any:
    """Apply `change` to all that is in a value. Only tuples are copied, so writes are not lost."""
    if type(value) is tuple:
        return tuple([_replaced(change, each, seen) for each in value])
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        copy = tuple.__new__(type(value), _replaced(change, tuple(value), seen))
        # SciPy's results have further fields as attributes.
        if hasattr(value, "__dict__"):
            vars(copy).update(_replaced(change, vars(value), seen))
        return copy
    is_object = hasattr(type(value), ORIGINAL) and hasattr(value, "__dict__")
    if not (is_object or type(value) in (list, dict)):
        return change(value)
    if id(value) not in seen:
        seen.add(id(value))
        parts: Any = vars(value) if is_object else value
        for key in range(len(parts)) if type(parts) is list else parts:
            parts[key] = _replaced(change, parts[key], seen)
    return value


def with_tensors(function: Function, types: Any, arguments: Any, keywords: Any = None) -> Any:
    """Call a function of PyTorch that was given the layer's arrays, as `__torch_function__`."""
    given = tree_map_only(_Array, lambda array: array.tensor, (arguments, keywords or {}))
    return function(*given[0], **given[1])
