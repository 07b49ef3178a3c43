"""Correct PyTorch's NumPy layer where it answers otherwise than NumPy, or refuses a mere option."""

from collections import namedtuple
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function

from .indexing import NARROW_INTEGERS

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
_QUANTILES = ("median", "quantile", "percentile")
_FFTS = ("fft", "fft2", "fftn")
# These leave a new array's values as they are.
_LAYOUT_OPTIONS = ("order", "subok", "device")


def correct(names: dict[str, Any]) -> None:
    """Correct the layer's array class, and the functions in `names`."""
    _Array.astype = _astype
    _Array.mT = property(lambda array: _Array(array.tensor.mT))
    _Array.device = property(lambda array: array.tensor.device)
    names["asarray"] = lambda a, dtype=None, *, copy=None: layer.array(a, dtype, copy=bool(copy))
    names |= {name: _in_any_layout(names[name]) for name in _CONSTRUCTORS}
    names |= {name: _returning(tuple, names[name], _Array) for name in _RETURN_TUPLES}
    names |= {name: _returning(tuple, names[name], list) for name in _RETURN_TUPLES_OF_SEVERAL}
    names |= {name: _returning(list, names[name], tuple) for name in _RETURN_LISTS}
    for name in ("cumsum", "cumprod"):
        names[name] = _counting_in_int64(names[name])
        setattr(_Array, name, names[name])
    names |= {"unique": _unique, "linspace": _linspace, "modf": _modf, "cbrt": _cbrt}
    names |= {name: _over_all(names[name], name != "median") for name in _QUANTILES}
    names |= {"outer": _outer, "dot": _dot}
    names |= {name: _given_long_indices(names[name]) for name in ("take", "repeat")}
    _Array.dot, _Array.take, _Array.repeat = _dot, names["take"], names["repeat"]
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


def _counting_in_int64(scan: Function) -> Function:
    """Widen truth values and small integers as NumPy does, where the layer keeps their dtype."""

    def call(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        is_small = isinstance(a, _Array) and a.tensor.dtype in (*NARROW_INTEGERS, torch.bool)
        return scan(a, axis, layer.int64 if is_small and dtype is None else dtype, out)

    return call


def _in_own_precision(transform: Function) -> Function:
    """Keep single precision as NumPy does, where the layer widens to its default dtypes."""
    dtypes = layer._dtypes_impl
    single = dtypes.DefaultDTypes(torch.float32, torch.complex64, torch.int64)

    def call(a: Any, *arguments: Any, **keywords: Any) -> Any:
        usual = dtypes._default_dtypes
        if isinstance(a, _Array) and a.tensor.dtype in (torch.float32, torch.complex64):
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


def _astype(self: Any, dtype: Any, *, copy: bool = True, **layout: Any) -> Any:
    """Copy even to the same dtype, since the caller may write to the result."""
    return _Array(self.tensor.to(layer.dtype(dtype).torch_dtype, copy=copy))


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


def _over_all(quantile: Function, has_q: bool) -> Function:
    """Drop the axis that the layer leaves on a quantile of a whole array."""

    def call(a: Any, *arguments: Any, **keywords: Any) -> Any:
        result = quantile(a, *arguments, **keywords)
        given = dict(zip(("q", "axis")[not has_q :], arguments, strict=False)) | keywords
        if given.get("axis") is not None or given.get("keepdims") or "out" in given:
            return result
        return _Array(result.tensor.reshape(layer.shape(given.get("q", 0))))

    return call


def _cbrt(x: Any, **keywords: Any) -> Any:
    return layer.copysign(layer.cbrt(layer.abs(x)), x, **keywords)


def _outer(a: Any, b: Any, out: Any = None) -> Any:
    return layer.outer(layer.ravel(a), layer.ravel(b), out)


def _dot(a: Any, b: Any, out: Any = None) -> Any:
    """Pair every matrix of `a` with every matrix of `b`, where the layer would broadcast them."""
    if not (isinstance(b, _Array) and b.tensor.ndim > 2 and layer.ndim(a) > 1):
        return layer.dot(a, b, out)
    product = layer.tensordot(a, b, (-1, -2))
    return product if out is None else layer.positive(product, out=out)


def _given_long_indices(function: Function) -> Function:
    """Widen the indices or counts that are a function's second argument."""

    def call(a: Any, *arguments: Any, **keywords: Any) -> Any:
        if arguments and isinstance(arguments[0], _Array | np.generic):
            arguments = layer.asarray(arguments[0], layer.int64), *arguments[1:]
        return function(a, *arguments, **keywords)

    return call
