"""The counterpart of the module `numpy` for translated values, built on `jax.numpy`."""

import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from arraybench.adapter.rebinding.names import LazyModule
from arraybench.adapter.source_edits import running_span

from . import padded, reasons, updates, views
from .conversion import from_jax, on_values, operand, to_jax, values_in
from .extents import refuse_padded
from .indexing import nonzero
from .iterables import Counted, combined
from .tracing import note
from .ufuncs import apply
from .values import NUMBERS, Array, Scalar, Value, cast, known, new_array, result

# NumPy's results of these need not be in C order, even if their arguments are.
_ANY_ORDER = ("einsum", "apply_along_axis", "delete", "percentile", "quantile", "broadcast_arrays")
_CREATING = ("zeros", "ones", "empty", "full", "zeros_like", "ones_like", "empty_like", "full_like")


def wrapped(module: ModuleType) -> ModuleType:
    """Return a module like one of JAX's, whose functions take and return translated values."""

    def attribute(name: str) -> Any:
        if module is jnp and name in _OWN:
            return _OWN[name]
        if not hasattr(module, name):
            with suppress(ImportError):
                import_module(f"{module.__name__}.{name}")
        found = getattr(module, name)
        own = getattr(np, name, None) if module is jnp else None
        if isinstance(found, ModuleType):
            return wrapped(found)
        if isinstance(own, type) or name in ("s_", "index_exp"):
            return own
        if isinstance(own, np.ufunc) and not own.signature:
            return Ufunc(own)
        if callable(found) and not isinstance(found, type):
            return partial(call, name, found)
        return _Indexed(found) if name in ("mgrid", "ogrid", "r_", "c_") else found

    return LazyModule(module, attribute)


def call(name: str, function: Any, /, *arguments: Any, out: Any = None, **keywords: Any) -> Any:
    """Call one of JAX's functions as NumPy's of that name is called."""
    if arguments and _has_rows(arguments[0]):
        arguments = views.as_array(arguments[0]), *arguments[1:]
    values = values_in((arguments, keywords))
    if name in padded.FUNCTIONS and any(each.extents for each in values):
        return updates.into(out, padded.FUNCTIONS[name](*arguments, **keywords))
    if name == "prod" and not values and not keywords and len(arguments) == 1:
        return known(np.prod(*arguments), [running_span()])
    order = keywords.pop("order", None) if name in _CREATING else None
    if order:
        note(reasons.without("order"), is_needed=False)
    given, named = to_jax((arguments, keywords), name)
    given = _in_numpys_dtype(name, function, given, named)
    try:
        found = function(*given, **named)
    except TypeError as error:
        if "requires ndarray or scalar" not in str(error):
            raise
        note(reasons.LIST)
        found = function(*_with_arrays(name, *given), **named)
    found = new_array(found) if name in _CREATING else from_jax(found, values)
    for each in values_in(found):
        if isinstance(each, Array) and each.ndim > 1 and (order == "F" or name in _ANY_ORDER):
            each.buffer.is_c_ordered = False
        if isinstance(each, Array) and name == "broadcast_arrays":
            each.buffer.may_alias(v.buffer for v in values if isinstance(v, Array))
    return updates.into(out, found)


class Ufunc:
    """One of NumPy's ufuncs."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc, self.__name__ = ufunc, ufunc.__name__
        self.at = partial(updates.ufunc_at, ufunc)

    def __call__(
        self,
        *given: Any,
        out: Any = None,
        where: Any = True,
        dtype: Any = None,
        casting: Any = None,
    ) -> Any:
        """Apply the ufunc. Its output may follow its inputs."""
        count = self._ufunc.nin
        if dtype is not None:
            note(reasons.without("dtype"))
        found = apply(self._ufunc, *given[:count], dtype=None if dtype is None else np.dtype(dtype))
        return updates.into(given[count:] or out, found, where)

    def outer(self, a: Any, b: Any, **keywords: Any) -> Any:
        """Apply the ufunc to all pairs."""
        if not hasattr(getattr(jnp, self.__name__), "outer"):
            note(reasons.OUTER)
        a, b = views.as_array(a), views.as_array(b)
        return self(a[(..., *[None] * b.ndim)], b, **keywords)

    def __getattr__(self, name: str) -> Any:
        return partial(call, name, getattr(getattr(jnp, self.__name__), name))


class _Indexed:
    """An object such as `np.mgrid`, which is indexed and not called."""

    def __init__(self, original: Any) -> None:
        self._get = on_values(original.__getitem__)

    def __getitem__(self, key: Any) -> Any:
        return self._get(key)


class _ArrayType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Array)

    def __call__(cls, shape: Any, dtype: Any = float) -> Any:
        note(reasons.NDARRAY)
        return call("empty", jnp.empty, shape, dtype)


def _with_arrays(name: str, first: Any, *others: Any) -> list[Any]:
    """Turn the lists among a function's arguments into arrays."""
    if name.endswith(("concatenate", "concat", "stack")):
        return [[jnp.asarray(each) for each in first], *others]
    first = jnp.array(first) if isinstance(first, list | tuple | range) else first
    return [first, *(jnp.array(each) if isinstance(each, list) else each for each in others)]


def _has_rows(value: Any) -> bool:
    """Tell whether a value is a list that a rolled loop filled with items of one shape."""
    items = values_in(value) if isinstance(value, list) else []
    return any(each.row for each in items) and len({each.padded_shape for each in items}) == 1


def _in_numpys_dtype(name: str, function: Any, arguments: Any, keywords: Any) -> Any:
    """Widen the arguments of a call on integers, if NumPy's result is wider than JAX's."""
    arrays = [each for each in jax.tree.leaves(arguments) if isinstance(each, jax.Array)]
    dtypes = {each.dtype for each in arrays} | {
        each.dtype for each in arguments if isinstance(each, np.generic)
    }
    if dtypes <= {np.dtype(np.int64), np.dtype(float)} or all(d.kind in "fc" for d in dtypes):
        return arguments
    if any(map(callable, jax.tree.leaves(arguments))):
        return arguments

    def small(leaf: Any) -> Any:
        return np.ones([1] * leaf.ndim, leaf.dtype) if isinstance(leaf, jax.Array) else leaf

    # Many calls make no sense for single items, and those keep JAX's dtype.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        own = getattr(np, name, None) or getattr(np.linalg, name)
        wanted = own(*jax.tree.map(small, arguments), **jax.tree.map(small, keywords)).dtype
        if (
            jax.eval_shape(lambda: function(*arguments, **keywords)).dtype.itemsize
            < wanted.itemsize
        ):
            note(reasons.promotion(wanted), is_needed=False)
            return jax.tree.map(partial(_widened, wanted), arguments)
    return arguments


def _widened(dtype: Any, leaf: Any) -> Any:
    is_array = isinstance(leaf, jax.Array) and np.can_cast(leaf.dtype, dtype)
    return cast(leaf, dtype) if is_array else leaf


def _array(object: Any, dtype: Any = None, *, copy: Any = True, ndmin: int = 0, **more: Any) -> Any:
    array = views.as_array(object, dtype, copy=copy, **more)
    return array[(None,) * (ndmin - array.ndim)] if ndmin > array.ndim else array


def _astype(x: Any, dtype: Any, order: str = "K", casting: Any = None, copy: bool = True) -> Any:
    if isinstance(x, Array):
        return views.as_array(x, dtype, order, copy=copy)
    return result(jnp.asarray(cast(operand(x).read(), dtype)), [x])


def _where(condition: Any, *values: Any) -> Any:
    return call("where", jnp.where, condition, *values) if values else nonzero(condition)


def _einsum(subscripts: Any, *operands: Any, **keywords: Any) -> Any:
    if len(operands) == 1 and not keywords and isinstance(operands[0], Array):
        layout = operands[0].on_numpy()
        if np.may_share_memory(layout, np.einsum(subscripts, layout)):
            return views.rearranged("einsum", operands[0], subscripts)
    return call("einsum", jnp.einsum, subscripts, *operands, **keywords)


def _vectorize(pyfunc: Any, otypes: Any = None, **keywords: Any) -> Any:
    function = call("vectorize", jnp.vectorize, pyfunc, **keywords)
    if not otypes or len(otypes) > 1:
        return function
    note(reasons.without("otypes"))
    return lambda *arguments: function(*arguments).astype(otypes[0])


def _enumerate(array: Any) -> Counted:
    note(reasons.ENUMERATE)
    indices: Any = combined(np.ndindex, [array.shape], {})
    return Counted(indices.count, lambda n: ((index := indices.item(n)), array[index]))


def _flat_nonzero(a: Any) -> Any:
    a = views.as_array(a)
    if a.extents and a.ndim > 1:
        refuse_padded(a, "flatnonzero")
    return nonzero(a.ravel())[0]


_OWN: dict[str, Any] = {
    **views.FUNCTIONS,
    **updates.FUNCTIONS,
    "array": _array,
    "astype": _astype,
    "where": _where,
    "einsum": _einsum,
    "vectorize": _vectorize,
    "nonzero": nonzero,
    "flatnonzero": _flat_nonzero,
    "argwhere": lambda a: numpy.stack(nonzero(a), axis=1),
    "ndenumerate": _enumerate,
    "lib": SimpleNamespace(
        stride_tricks=SimpleNamespace(sliding_window_view=views.sliding_window_view)
    ),
    "ndarray": _ArrayType("ndarray", (), {}),
    "isscalar": lambda value: isinstance(value, (Scalar, *NUMBERS, str)),
    "shape": lambda a: a.shape if isinstance(a, Value) else views.as_array(a).shape,
    "size": lambda a, axis=None: views.as_array(a).size if axis is None else a.shape[axis],
    "ndim": lambda a: views.as_array(a).ndim,
}
numpy: Any = wrapped(jnp)
