"""Update arrays with NumPy's meaning: in-place operators, `out`, `where` and `copyto`."""

import operator
from typing import Any

import torch
import torch._numpy as layer

from arraybench.adapter.base import Function

from .edits import RECORDING, note
from .elements import is_scalar, updated_scalar
from .linked_copies import written
from .overlap import overlaps, safe_to_read
from .shortcuts import operand_for
from .wording import as_where

_Array: Any = layer.ndarray
_DIRECT = ("add", "sub", "mul", "truediv")
_OPERATORS = (*_DIRECT, "floordiv", "pow", "mod", "and", "or", "xor", "lshift", "rshift", "matmul")


def correct_updates(names: dict[str, Any]) -> None:
    """Correct the layer's array class, and the functions in `names`."""
    for name in _OPERATORS:
        setattr(_Array, f"__i{name}__", _in_place(name, getattr(_Array, f"__i{name}__")))
    ufuncs = {*layer._ufuncs._unary, *layer._ufuncs._binary} & names.keys()
    for name in ufuncs:
        names[name] = _with_options(names[name], 1 + (name in layer._ufuncs._binary))
    for name in ("copyto", "put", "put_along_axis", "fill_diagonal"):
        names[name] = _writing_first(names[name])
    for name in ("fill", "put", "sort"):
        setattr(_Array, name, _writing_first(getattr(_Array, name)))
    layer._normalizations.maybe_copy_to = _writing_out(layer._normalizations.maybe_copy_to)


def _in_place(name: str, general: Function) -> Function:
    plain = getattr(operator, f"__{name}__")
    direct = getattr(operator, f"i{name}") if name in _DIRECT else None

    def method(self: Any, other: Any) -> Any:
        if is_scalar(self):
            return updated_scalar(self, plain, other)
        tensor = self.tensor
        if direct and (operand := operand_for(tensor, other)) is not None:
            is_tensor = isinstance(operand, torch.Tensor)
            direct(tensor, safe_to_read(operand, tensor) if is_tensor else operand)
            written(self)
            return self
        _note_overlap([other], self)
        return general(self, other)

    return method


def _with_options(ufunc: Function, inputs: int) -> Function:
    """Supply a ufunc's `where`, which the layer ignores or fails on, and a tuple as `out`."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        if not keywords and len(arguments) == inputs:
            return ufunc(*arguments)
        out = keywords.pop("out", arguments[inputs] if len(arguments) == inputs + 1 else None)
        out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
        operands = arguments[:inputs] if out is not None else arguments
        _note_overlap(operands, out)
        if "where" not in keywords:
            return ufunc(*operands, **keywords, **({} if out is None else {"out": out}))
        note("PyTorch's functions take no `where`", as_where)
        mask = keywords.pop("where")
        result = ufunc(*operands, **keywords)
        if out is None:  # NumPy leaves the other values unset
            return result
        out[...] = layer.where(mask, result, out)
        return out

    return call


def _note_overlap(operands: Any, out: Any) -> None:
    """Record an overlap that the layer survives by a temporary array, but PyTorch would not."""
    if RECORDING and isinstance(out, _Array):
        for each in operands:
            if isinstance(each, _Array):
                safe_to_read(each.tensor, out.tensor)


def _writing_first(function: Function) -> Function:
    """Wrap a function that changes its first argument."""

    def call(array: Any, *arguments: Any, **keywords: Any) -> Any:
        given = [
            _Array(each.tensor.clone()) if _overlaps(each, array) else each for each in arguments
        ]
        function(array, *given, **keywords)
        written(array)

    return call


def _overlaps(value: Any, array: Any) -> bool:
    return isinstance(value, _Array) and overlaps(value.tensor, array.tensor, in_order=False)


def _writing_out(copy_to: Function) -> Function:
    def call(out: Any, *arguments: Any, **keywords: Any) -> Any:
        result = copy_to(out, *arguments, **keywords)
        written(out)
        return result

    return call
