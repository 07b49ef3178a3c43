"""Give operands NumPy's common dtype, where the NumPy layer leaves the choice to PyTorch."""

from itertools import product
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function

_Array: Any = layer.ndarray
_DTYPES: Any = layer._dtypes_impl
_WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def correct_promotion(names: dict[str, Any]) -> None:
    """Correct the layer's rules and its array class, and the functions in `names`."""
    _add_wide_unsigned()
    _DTYPES.nep50_to_tensors = _counting_truth_values(_DTYPES.nep50_to_tensors)
    _Array.__eq__ = _equal
    names["where"] = _promoting(names["where"], 1)
    names["clip"] = _Array.clip = _promoting(names["clip"], 0)
    # The layer counts it among the functions that turn integers into floats.
    if "square" in layer._ufuncs._fp_unary:
        layer._ufuncs._fp_unary.remove("square")


def _add_wide_unsigned() -> None:
    """Enter the unsigned dtypes above 8 bits in the layer's tables, which leave them out."""
    results, casts = _DTYPES._cd._result_type_dict, _DTYPES._cd._can_cast_dict
    names = {each: str(each).removeprefix("torch.") for each in (*results, *_WIDE_UNSIGNED)}
    for (first, one), (second, other) in product(names.items(), repeat=2):
        if first in _WIDE_UNSIGNED or second in _WIDE_UNSIGNED:
            results.setdefault(first, {})[second] = getattr(torch, np.result_type(one, other).name)
            for rule, table in casts.items():
                table.setdefault(first, {})[second] = np.can_cast(one, other, rule)
    category = _DTYPES._category
    _DTYPES._category = lambda dtype: category(torch.uint8 if dtype in _WIDE_UNSIGNED else dtype)


def _counting_truth_values(general: Function) -> Function:
    """Make numbers of the truth values in `1 - mask` and `mask - 1`, which PyTorch refuses."""

    def counted(value: Any, other: Any) -> Any:
        is_mask = type(other) in (int, float) and getattr(value, "dtype", None) is torch.bool
        return value.to(_DTYPES._dtype_for_scalar(type(other))) if is_mask else value

    def convert(first: Any, second: Any, is_weak: bool, name: str) -> Any:
        if name == "subtract":
            first, second = counted(first, second), counted(second, first)
        return general(first, second, is_weak, name)

    return convert


def _equal(self: Any, other: Any) -> Any:
    """Compare as the layer does, but without taking a failure on numbers for inequality."""
    if other is None or isinstance(other, str | bytes | type):
        return layer.zeros_like(self, layer.bool_)
    return layer.equal(self, other)


def _promoting(function: Function, first: int) -> Function:
    """Wrap `where` or `clip`, in which PyTorch ignores the dtype of a single value."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        values = arguments[first:3]
        typed = {
            place: (each if isinstance(each, _Array) else layer.asarray(each)).tensor
            for place, each in enumerate(values, first)
            if isinstance(each, _Array | np.generic)
        }
        if len({each.dtype for each in typed.values()}) > 1:
            dtype = _DTYPES.result_type_impl(*typed.values())
            cast = {place: _Array(each.to(dtype)) for place, each in typed.items()}
            arguments = tuple([cast.get(place, each) for place, each in enumerate(arguments)])
        return function(*arguments, **keywords)

    return call
