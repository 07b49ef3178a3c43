"""Add to PyTorch's NumPy layer what PyTorch itself has under other names."""

from functools import partial
from typing import Any

import torch
import torch._numpy as layer

from arraybench.adapter.base import Function, Unsupported

_Array: Any = layer.ndarray
_REDUCTIONS = {
    **{"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"},
    **{"logical_and": "all", "logical_or": "any"},
}
_SCANS = {
    "add": torch.cumsum,
    "multiply": torch.cumprod,
    "maximum": lambda tensor, axis: torch.cummax(tensor, axis).values,
    "minimum": lambda tensor, axis: torch.cummin(tensor, axis).values,
}


def add_functions(names: dict[str, Any]) -> None:
    """Add `vectorize`, partitions, a `histogram` for GPUs and ufuncs' methods to `names`."""
    names |= {"vectorize": _vectorize, "histogram": _histogram}
    names |= {"argpartition": _argpartition, "partition": _partition}
    _Array.argpartition = _argpartition
    for name in layer._ufuncs._binary:
        names[name].outer = partial(_outer, names[name])
    for name, reduction in _REDUCTIONS.items():
        names[name].reduce = partial(_reduce, names[reduction])
    for name, scan in _SCANS.items():
        names[name].accumulate = partial(_accumulate, scan)


def _outer(ufunc: Function, first: Any, second: Any) -> Any:
    return ufunc(layer.asarray(first)[(..., *[None] * layer.ndim(second))], second)


def _reduce(reduction: Function, array: Any, axis: Any = 0, **options: Any) -> Any:
    return reduction(array, axis, **options)


def _accumulate(scan: Function, array: Any, axis: int = 0) -> Any:
    return _Array(scan(layer.asarray(array).tensor, axis))


def _argpartition(a: Any, kth: Any, axis: int | None = -1) -> Any:
    """Take the shorter side with `topk`, and put the other indices beside it."""
    tensor = layer.asarray(a).tensor
    keys = tensor.reshape(-1) if axis is None else tensor.movedim(axis, -1)
    length = keys.shape[-1]
    if layer.ndim(kth):
        indices = keys.argsort()
    else:
        is_high = 2 * (place := int(kth) % length) >= length
        chosen = keys.topk(length - place if is_high else place + 1, largest=is_high).indices
        is_left = torch.ones_like(keys, dtype=torch.bool).scatter_(-1, chosen, False)
        rest = is_left.nonzero()[:, -1].reshape(*keys.shape[:-1], length - chosen.shape[-1])
        indices = torch.cat((rest, chosen.flip(-1)) if is_high else (chosen, rest), -1)
    return _Array(indices if axis is None else indices.movedim(-1, axis))


def _partition(a: Any, kth: Any, axis: int | None = -1) -> Any:
    a, axis = (layer.ravel(a), -1) if axis is None else (a, axis)
    return layer.take_along_axis(a, _argpartition(a, kth, axis), axis)


def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    """Count with `bucketize` on a GPU, which the layer cannot, and where it would round edges."""
    values = layer.asarray(a).tensor.reshape(-1)
    if values.is_cpu and values.is_floating_point():
        return layer.histogram(a, bins, range, weights=weights, density=density)
    values = values if values.is_floating_point() else values.double()
    if layer.ndim(bins):
        edges = layer.asarray(bins).tensor
    else:
        low, high = map(float, torch.aminmax(values) if range is None else range)
        margin = 0.5 * (low == high)
        steps = torch.arange(int(bins) + 1, dtype=torch.float64, device=values.device)
        edges = (low - margin + steps * ((high - low + 2 * margin) / int(bins))).to(values.dtype)
        edges[-1] = high + margin
    # Values outside the edges fall into a first and a last bin, which are dropped.
    places = torch.bucketize(values, edges.to(values.dtype), right=True)
    places -= (values == edges[-1]).long()
    each = None if weights is None else layer.asarray(weights).tensor.reshape(-1)
    counts = torch.bincount(places, each, len(edges) + 1)[1:-1]
    counts = counts if each is None else counts.to(each.dtype)
    return _Array(counts / edges.diff() / counts.sum() if density else counts), _Array(edges)


def _vectorize(scalar: Function, otypes: Any = None, **options: Any) -> Function:
    """Do as `np.vectorize` does, with `torch.vmap`."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        if options.keys() & {"excluded", "signature"}:
            raise Unsupported(
                "arraybench cannot convert np.vectorize with excluded or signature",
                "write it on whole arrays",
            )
        given: dict[Any, Any] = dict(enumerate(arguments)) | keywords
        arrays = {key: each.tensor for key, each in given.items() if type(each) is _Array}
        if not arrays:
            return scalar(*arguments, **keywords)

        def on_elements(*elements: Any) -> Any:
            now = given | dict(zip(arrays, map(_Array, elements), strict=True))
            result = scalar(*[now.pop(i) for i, _ in enumerate(arguments)], **now)
            results = result if isinstance(result, tuple) else (result,)
            return tuple(layer.asarray(each).tensor for each in results)

        results = [_Array(each) for each in _elementwise(on_elements, *arrays.values())]
        if otypes:
            results = [r.astype(kind, copy=False) for r, kind in zip(results, otypes, strict=True)]
        return results[0] if len(results) == 1 else tuple(results)

    return call


def _elementwise(function: Function, *tensors: Any) -> list[Any]:
    tensors = torch.broadcast_tensors(*tensors)
    try:
        results = torch.vmap(function)(*(each.reshape(-1) for each in tensors))
    except RuntimeError as error:
        if not str(error).startswith("vmap"):
            raise
        raise Unsupported(
            "under torch.vmap, a vectorized function cannot test an element or make a number of it",
            "write it on whole arrays, with np.where",
        ) from error
    return [each.reshape(tensors[0].shape) for each in results]
