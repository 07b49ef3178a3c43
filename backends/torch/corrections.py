"""Correct PyTorch's NumPy layer where it answers otherwise than NumPy, or refuses a mere option."""

from typing import Any

import numpy as np
import torch
import torch._numpy as layer

from arraybench.adapter.base import Function, Unsupported

_Array: Any = layer.ndarray
_DType: Any = layer.DType
_INDEX_PAIRS = ("triu_indices", "tril_indices", "triu_indices_from", "tril_indices_from")
# The layer's versions of these know only its own dtypes, and answer with PyTorch's objects.
_LEFT_TO_NUMPY = ("finfo", "iinfo")


def correct(names: dict[str, Any]) -> None:
    """Correct the layer's classes, and the functions in `names`."""
    _correct_dtypes()
    # NumPy's scalars then leave `scalar * array` to the array.
    _Array.__array_priority__ = 100.0
    _Array.__init__ = _new_array
    _Array.astype = _astype
    names |= {name: _as_tuple(names[name]) for name in _INDEX_PAIRS}
    names["vectorize"] = _vectorize
    for name in _LEFT_TO_NUMPY:
        del names[name]


def _correct_dtypes() -> None:
    """Let the layer's dtypes and NumPy's stand for each other."""
    from_own = _DType.__init__

    def from_any(self: Any, kind: Any) -> None:
        try:
            from_own(self, kind)
        except (TypeError, AttributeError):
            from_own(self, np.dtype(kind).name)

    _DType.__init__ = from_any
    # NumPy takes any object with this attribute for a dtype.
    _DType.dtype = property(lambda self: np.dtype(self.name.rstrip("_")))
    for name in (
        "char",
        "itemsize",
        "str",
        "names",
        "fields",
        "isnative",
        "byteorder",
        "hasobject",
    ):
        setattr(_DType, name, property(lambda self, name=name: getattr(self.dtype, name)))
    for kinds in layer.sctypes.values():
        for kind in kinds:
            kind.dtype = np.dtype(kind.name.rstrip("_"))


def _new_array(self: Any, shape: Any = 0, dtype: Any = None) -> None:
    """Wrap a tensor, as the layer does, or make an unfilled array, as `np.ndarray` does."""
    self.tensor = shape if isinstance(shape, torch.Tensor) else layer.empty(shape, dtype).tensor


def _astype(
    self: Any,
    dtype: Any,
    order: str = "K",
    casting: str = "",
    subok: bool = True,
    copy: bool = True,
) -> Any:
    return _Array(self.tensor.to(layer.dtype(dtype).torch_dtype, copy=copy))


def _as_tuple(function: Function) -> Function:
    return lambda *arguments, **keywords: tuple(function(*arguments, **keywords))


def _vectorize(scalar: Function, otypes: Any = None, **options: Any) -> Function:
    """Do as `np.vectorize` does, with `torch.vmap`."""

    def call(*arguments: Any) -> Any:
        if options.keys() & {"excluded", "signature"}:
            raise Unsupported(
                "arraybench converts np.vectorize only without excluded and signature"
            )
        arrays = {i: each for i, each in enumerate(arguments) if not np.isscalar(each)}
        if not arrays:
            return scalar(*arguments)
        tensors = torch.broadcast_tensors(*(layer.asarray(each).tensor for each in arrays.values()))

        def on_elements(*elements: Any) -> Any:
            given = dict(enumerate(arguments)) | dict(
                zip(arrays, map(_Array, elements), strict=True)
            )
            result = scalar(*given.values())
            results = result if isinstance(result, tuple) else (result,)
            return tuple(layer.asarray(each).tensor for each in results)

        try:
            flat = torch.vmap(on_elements)(*(each.reshape(-1) for each in tensors))
        except RuntimeError as error:
            if not str(error).startswith("vmap"):
                raise
            raise Unsupported(
                "under torch.vmap, a vectorized function cannot test or convert an element",
                "write it on whole arrays, with np.where",
            ) from None
        results = [_Array(each.reshape(tensors[0].shape)) for each in flat]
        results = [
            r.astype(kind) for r, kind in zip(results, otypes or (), strict=False)
        ] or results
        return results[0] if len(results) == 1 else tuple(results)

    return call
