"""Supply the NumPy names that do no work of their own, for a library that lacks them.

Each is NumPy's own object, or is written here in NumPy and rebound like a user's helper.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.rebinding.names import DottedName
from arraybench.adapter.rebinding.target import Swap, is_library_array, is_plain

# These take no arrays, or read only their types.
_NUMPYS_OWN = {
    *("errstate", "seterr", "geterr", "printoptions", "set_printoptions", "get_printoptions"),
    *("ndindex", "s_", "index_exp", "isscalar", "iterable", "broadcast_shapes", "binary_repr"),
    *("typing", "exceptions", "dtypes", "dtype", "ufunc", "typecodes", "sctypeDict", "ScalarType"),
    *("normalize_axis_index", "normalize_axis_tuple", "NumpyVersion", "isMaskedArray"),
}
# These read only the dtypes of their arguments.
_OF_DTYPES = {
    *("finfo", "iinfo", "issubdtype", "isdtype", "promote_types", "result_type", "can_cast"),
    *("min_scalar_type", "mintypecode"),
}


def numpys_own(value: Any, names: Iterable[DottedName], swap: Swap) -> Any | None:
    """Return a NumPy object that computes nothing in a form that suits any library, or None."""
    words = {word for name in names for word in name}
    if words & _OF_DTYPES:
        return _on_dtypes(value, swap)
    is_kind = isinstance(value, type) and issubclass(value, np.generic | BaseException)
    return value if is_kind or words & _NUMPYS_OWN else None


def _on_dtypes(function: Function, swap: Swap) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        result = function(*map(_numpys_dtype, arguments), **keywords)
        return swap(np.dtype)(result.name) if isinstance(result, np.dtype) else result

    return call


def _numpys_dtype(value: Any) -> Any:
    kind = value.dtype if is_library_array(value) else value
    dtype = getattr(kind, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) and not is_plain(kind) else kind


def _asanyarray(a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Any:
    return np.array(a, dtype) if copy else np.asarray(a, dtype)


def _ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return np.atleast_1d(np.asarray(a, dtype))


def _asfortranarray(a: Any, dtype: Any = None) -> Any:
    return np.ascontiguousarray(np.asarray(a, dtype).T).T


def _require(a: Any, dtype: Any = None, requirements: Any = None) -> Any:
    wanted = {each[0].upper() for each in requirements or ()}
    array = np.array(a, dtype) if "O" in wanted else np.asarray(a, dtype)
    if "F" in wanted:
        return np.asfortranarray(array)
    return np.ascontiguousarray(array) if "C" in wanted else array


def _asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Any:
    array = np.asarray(a, dtype)
    if not np.isfinite(array).all():
        raise ValueError("the array has values that are not finite")
    return array


def _astype(x: Any, dtype: Any, /, *, copy: bool = True) -> Any:
    return x.astype(dtype, copy=copy)


def _matrix_transpose(x: Any, /) -> Any:
    return np.swapaxes(x, -1, -2)


def _ix(*vectors: Any) -> Any:
    indices = [np.nonzero(v)[0] if v.dtype == bool else v for v in map(np.asarray, vectors)]
    return tuple(np.meshgrid(*indices, indexing="ij", sparse=True))


def _fromfunction(function: Function, shape: Any, *, dtype: Any = float, **keywords: Any) -> Any:
    return function(*np.indices(shape, dtype=dtype), **keywords)


class _Grid:
    """`np.mgrid`, or `np.ogrid` if it is sparse."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            if isinstance(key.step, complex):
                return np.linspace(key.start or 0, key.stop, int(abs(key.step)))
            return np.arange(key.start or 0, key.stop, key.step or 1)
        axes = [self[each] for each in key]
        dtype = np.result_type(*axes)
        axes = [each.astype(dtype, copy=False) for each in axes]
        grids = np.meshgrid(*axes, indexing="ij", sparse=self._sparse, copy=False)
        return tuple(grids) if self._sparse else np.stack(grids)


WRITTEN_IN_NUMPY: dict[DottedName, Any] = {
    ("numpy", "asanyarray"): _asanyarray,
    ("numpy", "ascontiguousarray"): _ascontiguousarray,
    ("numpy", "asfortranarray"): _asfortranarray,
    ("numpy", "asarray_chkfinite"): _asarray_chkfinite,
    ("numpy", "require"): _require,
    ("numpy", "astype"): _astype,
    ("numpy", "matrix_transpose"): _matrix_transpose,
    ("numpy", "ix_"): _ix,
    ("numpy", "fromfunction"): _fromfunction,
    ("numpy", "mgrid"): _Grid(sparse=False),
    ("numpy", "ogrid"): _Grid(sparse=True),
}
