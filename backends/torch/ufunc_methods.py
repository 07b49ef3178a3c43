"""Add the methods `outer`, `reduce`, `accumulate` and `at` to the ufuncs of the NumPy layer."""

from functools import partial
from typing import Any

import torch
import torch._numpy as layer

from arraybench.adapter.base import Function, Unsupported

from .edits import note, noting
from .indexing import NARROW_INTEGERS
from .linked_copies import written
from .overlap import have_one_base
from .wording import from_call

_Array: Any = layer.ndarray
_REDUCTIONS = {
    **{"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"},
    **{"logical_and": "all", "logical_or": "any"},
}
_SCANS = {"add": "cumsum", "multiply": "cumprod", "maximum": "cummax", "minimum": "cummin"}
_SCATTERS = {
    **{"add": "sum", "subtract": "sum", "multiply": "prod"},
    **{"maximum": "amax", "minimum": "amin"},
}
_RENAMED = {"power": "pow", "equal": "eq", "mod": "remainder", "max": "amax", "min": "amin"}
_RENAMED |= {"left_shift": "bitwise_left_shift", "right_shift": "bitwise_right_shift"}


def add_ufunc_methods(names: dict[str, Any]) -> None:
    """Add the methods to the ufuncs in `names`."""
    for name in layer._ufuncs._binary:
        names[name].outer = partial(_outer, name, names[name])
    for name, reduction in _REDUCTIONS.items():
        template = f"torch.{_RENAMED.get(reduction, reduction)}({{array}}, dim={{axis}})"
        method, wording = partial(_reduce, names[reduction]), from_call("array axis=0", template)
        names[name].reduce = noting(method, _lacks("reduce"), wording)
    for name, scan in _SCANS.items():
        template = f"torch.{scan}({{array}}, {{axis}})" + ".values" * scan.startswith("cumm")
        method, wording = partial(_accumulate, scan), from_call("array axis=0", template)
        names[name].accumulate = noting(method, _lacks("accumulate"), wording)
    for name in _SCATTERS:
        names[name].at = partial(_at, name)


def _lacks(method: str) -> str:
    return f"PyTorch's functions have no method `{method}`"


def _outer(name: str, ufunc: Function, first: Any, second: Any) -> Any:
    ndim = layer.ndim(second)
    template = f"torch.{_RENAMED.get(name, name)}({{a:p}}[...{', None' * ndim}], {{b}})"
    note(_lacks("outer"), from_call("a b", template))
    return ufunc(_Array(layer.asarray(first).tensor[(..., *[None] * ndim)]), second)


def _reduce(reduction: Function, array: Any, axis: Any = 0, **options: Any) -> Any:
    return reduction(array, axis, **options)


def _accumulate(scan: str, array: Any, axis: int = 0) -> Any:
    result = getattr(torch, scan)(layer.asarray(array).tensor, axis)
    return _Array(result if isinstance(result, torch.Tensor) else result.values)


def _at(name: str, array: Any, indices: Any, values: Any) -> None:
    """Scatter along the first axis if one array of integers is the index, or else over all."""
    tensor, given = array.tensor, layer.asarray(values).tensor
    if not torch.can_cast(given.dtype, tensor.dtype):
        cause = f"PyTorch cannot round after each step of np.{name}.at"
        raise Unsupported(cause, "give the values the dtype of the array")
    given = given.to(tensor.dtype, copy=have_one_base(given, tensor))
    places = indices.tensor if isinstance(indices, _Array) else None
    is_rows = places is not None and places.dtype in (torch.int64, *NARROW_INTEGERS)
    if places is not None and is_rows:
        target, places = tensor, places.long()
        places = torch.where(places < 0, places + len(tensor), places)
    else:
        target, places = tensor.reshape(-1), _flat_places(tensor, indices)
    rest = target.shape[1:]
    given = given.expand((*places.shape, *rest)).reshape(places.numel(), *rest)
    note(_lacks("at"), _at_wording(name, is_rows and places.ndim == 1, bool(layer.ndim(values))))
    if _SCATTERS[name] == "sum":
        target.index_add_(0, places.reshape(-1), given, alpha=1 if name == "add" else -1)
    else:
        spread = places.reshape(-1, *[1] * len(rest)).expand(given.shape)
        target.scatter_reduce_(0, spread, given, _SCATTERS[name])
    if not have_one_base(target, tensor):
        tensor.copy_(target.view(tensor.shape))
    written(array)


def _flat_places(tensor: Any, indices: Any) -> Any:
    """Return the position in C order of each element that an index selects."""
    flat = torch.zeros((), dtype=torch.int64, device=tensor.device)
    for axis, length in enumerate(tensor.shape):
        along = torch.arange(length, device=tensor.device).view(-1, *[1] * (tensor.ndim - axis - 1))
        flat = flat * length + _Array(along.expand(tensor.shape))[indices].tensor
    return flat


def _at_wording(name: str, is_rows: bool, has_array: bool) -> Any:
    target, places = "{a:p}", "{indices}"
    if not is_rows:
        target = "{a:p}.view(-1)"
        places = "torch.arange({a:p}.numel()).view_as({a})[{indices}].ravel()"
    values = "{b:p}" if has_array else "torch.full_like({a:p}[{indices}], {b})"
    values = "-" * (name == "subtract") + values + ".ravel()" * (not is_rows)
    if _SCATTERS[name] == "sum":
        return from_call("a indices b", f"{target}.index_add_(0, {places}, {values})")
    template = f'{target}.index_reduce_(0, {places}, {values}, "{_SCATTERS[name]}")'
    return from_call("a indices b", template)
