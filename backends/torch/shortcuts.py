"""Send the common operations of PyTorch's NumPy layer straight to PyTorch.

The layer takes about 40 µs for each operation, against 2 for the operation itself, so it is passed
by wherever PyTorch's own operation means the same.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function

_Array: Any = layer.ndarray
_FLOATS = (torch.float32, torch.float64)
# The scalars of NumPy that do not widen each of them.
_NUMBERS = {
    torch.float32: (np.float32,),
    torch.float64: (np.float64, np.float32, np.int64, np.int32),
}
_ARITHMETIC = ("add", "sub", "mul", "truediv", "pow")
_COMPARISONS = ("lt", "le", "gt", "ge")
_ELEMENTWISE = (
    *("abs", "absolute", "sqrt", "square", "exp", "expm1", "log", "log1p", "log2", "log10"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "floor", "ceil"),
)
_REDUCTIONS = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}


def add_shortcuts(names: dict[str, Any]) -> None:
    """Add the shortcuts to the layer's array class, and to the functions in `names`."""
    for name in (*_ARITHMETIC, *_COMPARISONS):
        _speed_up(f"__{name}__", _binary, getattr(operator, name))
    for name in _ARITHMETIC:
        _speed_up(f"__r{name}__", _binary, _reflected(getattr(operator, name)))
    _speed_up("__matmul__", _binary, operator.matmul, numbers=False)
    _speed_up("__neg__", _unary, operator.neg)
    for name, direct in _REDUCTIONS.items():
        _speed_up(name, _reduction, direct)
        names[name] = _reduction(direct, names[name])
    names |= {name: _unary(getattr(torch, name), names[name]) for name in _ELEMENTWISE}
    names |= {name: _stacking(names[name]) for name in ("array", "asarray")}


def operand_for(tensor: Any, other: Any) -> Any:
    """Return a value as PyTorch takes it, if arithmetic keeps a tensor's floating-point dtype."""
    numbers = _NUMBERS.get(dtype := tensor.dtype)
    if numbers is None:
        return None
    if isinstance(other, _Array):
        return operand if (operand := other.tensor).dtype is dtype else None
    if type(other) in (int, float):
        return other
    return float(other) if type(other) in numbers else None


def _binary(direct: Function, general: Function, numbers: bool = True) -> Function:
    def method(self: Any, other: Any) -> Any:
        operand = operand_for(tensor := self.tensor, other)
        if operand is None or not (numbers or isinstance(other, _Array)):
            return general(self, other)
        return _Array(direct(tensor, operand))

    return method


def _unary(direct: Function, general: Function) -> Function:
    def function(array: Any, *more: Any, **keywords: Any) -> Any:
        if (
            isinstance(array, _Array)
            and array.tensor.dtype in _FLOATS
            and not more
            and not keywords
        ):
            return _Array(direct(array.tensor))
        return general(array, *more, **keywords)

    return function


def _reduction(direct: Function, general: Function) -> Function:
    def function(array: Any, axis: Any = None, *more: Any, **keywords: Any) -> Any:
        is_plain = isinstance(array, _Array) and not more and keywords.keys() <= {"keepdims"}
        if is_plain and array.tensor.dtype in _FLOATS and array.tensor.ndim:
            if type(axis) is int:
                return _Array(direct(array.tensor, axis, keywords.get("keepdims", False)))
            if axis is None and not keywords:
                return _Array(direct(array.tensor))
        return general(array, axis, *more, **keywords)

    return function


def _stacking(general: Function) -> Function:
    """Wrap `array` or `asarray` to stack a list of arrays, which would otherwise visit the host."""

    def function(values: Any, dtype: Any = None, **keywords: Any) -> Any:
        if isinstance(values, tuple | list) and any(map(_holds_array, values)):
            values = layer.stack([function(each) for each in values])
        return general(values, dtype, **keywords)

    return function


def _holds_array(value: Any) -> bool:
    return (
        any(map(_holds_array, value))
        if isinstance(value, tuple | list)
        else isinstance(value, _Array)
    )


def _reflected(direct: Function) -> Function:
    return lambda first, second: direct(second, first)


def _speed_up(name: str, how: Callable[..., Function], direct: Function, **options: Any) -> None:
    setattr(_Array, name, how(direct, getattr(_Array, name), **options))
