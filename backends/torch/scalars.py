"""Let PyTorch's NumPy layer take NumPy's own scalars and dtypes, and NumPy take the layer's."""

from abc import ABCMeta
from operator import attrgetter
from typing import Any

import numpy as np
import torch._numpy as layer

_DType: Any = layer.DType
_ABSTRACT_TYPES = (
    *("generic", "number", "integer", "signedinteger", "unsignedinteger"),
    *("inexact", "floating", "complexfloating"),
)
_OF_NUMPYS_DTYPE = ("char", "itemsize", "str", "names", "fields", "isnative", "byteorder")


def accept_numpys(names: dict[str, Any]) -> None:
    """Change the layer's classes, and the types and functions in `names`."""
    _accept_scalars()
    _accept_dtypes()
    for name in _ABSTRACT_TYPES:
        names[name] = either = ABCMeta(name, (), {})
        either.register(getattr(np, name))
        either.register(getattr(layer, name))
    names |= {"dtype": _DType, "issubdtype": _issubdtype}
    # NumPy's own are used, since the layer's answer with Python's numbers.
    del names["finfo"], names["iinfo"]


def _accept_scalars() -> None:
    # NumPy's scalars then leave `scalar * array` to the array.
    layer.ndarray.__array_priority__ = 100.0
    # np.float64 is a subclass of float, but has a dtype, as an array of no dimensions does.
    is_scalar = layer._dtypes_impl.is_scalar_or_symbolic
    layer._dtypes_impl.is_scalar_or_symbolic = lambda x: (
        is_scalar(x) and not isinstance(x, np.generic)
    )
    # Where the layer expects a count or an option and not an array, it takes only Python's numbers.
    normalize = layer._normalizations.maybe_normalize

    def normalize_any(value: Any, parameter: Any) -> Any:
        value = normalize(value, parameter)
        return value.item() if isinstance(value, np.generic) else value

    layer._normalizations.maybe_normalize = normalize_any
    convert = layer._util._try_convert_to_tensor

    def convert_any(value: Any) -> Any:
        """Pass NumPy's scalars as arrays, since PyTorch loses or refuses some of their dtypes."""
        parts = value if type(value) is list else (value,)
        has_scalars = any(isinstance(each, np.generic) for each in parts)
        return convert(np.asarray(value) if has_scalars else value)

    layer._util._try_convert_to_tensor = convert_any


def _accept_dtypes() -> None:
    from_own = _DType.__init__

    def from_any(self: Any, kind: Any) -> None:
        try:
            from_own(self, kind)
        except (TypeError, AttributeError):
            from_own(self, np.dtype(kind).name)

    _DType.__init__ = from_any
    # NumPy takes any object with the attribute `dtype` for a dtype.
    _DType.dtype = property(lambda self: self.type.dtype)
    for kinds in layer.sctypes.values():
        for kind in kinds:
            kind.dtype = np.dtype(kind.name.rstrip("_"))
    for name in _OF_NUMPYS_DTYPE:
        setattr(_DType, name, property(attrgetter(f"dtype.{name}")))


def _issubdtype(kind: Any, wider: Any) -> bool:
    kinds = (getattr(np, k.__name__) if isinstance(k, ABCMeta) else k for k in (kind, wider))
    return np.issubdtype(*kinds)
