"""Add to PyTorch's NumPy layer what PyTorch itself has under other names."""

from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function, Unsupported

from .edits import note, noting
from .wording import Wording, as_bincount, as_grid, as_open_mesh, as_vmap, from_call

_Array: Any = layer.ndarray
_VECTORIZE = "PyTorch has no np.vectorize"
_PARTITION = "PyTorch has no partition"
_HISTOGRAM = "torch.histogram takes only floating-point tensors on the CPU"
# The replacement of each name that `rebind` supplies: its parameters, and a template.
_SUPPLIED = {
    "asanyarray": ("a", "torch.as_tensor({a})"),
    "asarray_chkfinite": ("a", "torch.as_tensor({a})"),
    "asfortranarray": ("a", "{a:p}.T.contiguous().T"),
    "require": ("a", "{a:p}.contiguous()"),
    "astype": ("x dtype", "{x:p}.to({dtype})"),
    "matrix_transpose": ("x", "{x:p}.mT"),
    "fromfunction": (
        "function shape",
        '{function:p}(*torch.meshgrid([torch.arange(float(n)) for n in {shape}], indexing="ij"))',
    ),
}


def add_functions(names: dict[str, Any]) -> None:
    """Add `vectorize`, partitions, a `histogram` for GPUs and functions of indices to `names`."""
    names |= {"vectorize": _vectorize, "histogram": _histogram, "unravel_index": _unravel_index}
    places, values = "torch.argsort({a}, dim={axis})", "torch.sort({a}, dim={axis}).values"
    names["argpartition"] = noting(_argpartition, _PARTITION, from_call("a kth axis=-1", places))
    names["partition"] = noting(_partition, _PARTITION, from_call("a kth axis=-1", values))
    _Array.argpartition = noting(
        _argpartition, _PARTITION, from_call("a kth axis=-1", places, True)
    )
    mask = "{mask_func:p}(torch.ones({n}, {n}), {k}).nonzero(as_tuple=True)"
    _add(names, "mask_indices", _mask_indices, from_call("n mask_func k=0", mask))
    flat = "torch.arange(math.prod({dims})).view({dims})[tuple({multi_index})]"
    _add(names, "ravel_multi_index", _ravel_multi_index, from_call("multi_index dims", flat))


def note_supplied(names: dict[str, Any], numpy: Any) -> None:
    """Add the names that `rebind` supplies in `numpy`, so that each use of them is an edit."""
    for name, wording in _SUPPLIED.items():
        _add(names, name, getattr(numpy, name), from_call(*wording))
    _add(names, "ix_", numpy.ix_, as_open_mesh)
    for name in ("mgrid", "ogrid"):
        get = getattr(numpy, name).__getitem__
        get = noting(get, f"PyTorch has no np.{name}", as_grid(name == "ogrid"))
        names[name] = type(name, (), {"__getitem__": staticmethod(get)})()


def _add(names: dict[str, Any], name: str, function: Function, wording: Wording) -> None:
    names[name] = noting(function, f"PyTorch has no np.{name}", wording)


def _unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Any, ...]:
    """Divide by hand, since the first call of PyTorch's own imports its compiler."""
    rest, places = layer.asarray(indices).tensor.long(), []
    lengths = [int(each) for each in shape] if np.iterable(shape) else [int(shape)]
    for length in lengths[:: 1 if order == "F" else -1]:
        places.append(_Array(rest % length))
        rest = rest // length
    return tuple(places[:: 1 if order == "F" else -1])


def _ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    flat = 0
    for places, length in zip(multi_index, dims, strict=True):
        flat = flat * int(length) + layer.asarray(places, layer.int64)
    return flat


def _mask_indices(n: int, mask_func: Function, k: int = 0) -> Any:
    return layer.nonzero(mask_func(layer.ones((n, n), layer.int64), k))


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
    note(_HISTOGRAM, as_bincount(bool(layer.ndim(bins)), range is not None, weights is not None))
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
        arrays = {key: each.tensor for key, each in given.items() if isinstance(each, _Array)}
        if not arrays:
            return scalar(*arguments, **keywords)

        note(_VECTORIZE, as_vmap(max(each.ndim for each in arrays.values())))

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
