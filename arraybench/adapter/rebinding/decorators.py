"""Apply Python's and NumPy's decorators again, around the counterpart of what they decorate."""

import functools
import math
from importlib import import_module
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.rebinding.names import LazyModule
from arraybench.adapter.rebinding.target import Swap, Target, is_library_array
from arraybench.adapter.user_code import CACHED

_SPECIAL = {"erf": "erf", "erfc": "erfc", "gamma": "gamma", "lgamma": "gammaln"}


def redecorated(value: Any, swap: Swap, target: Target) -> Any | None:
    """Return the counterpart of a decorator's result or of a bound method, or else None."""
    kind = type(value)
    if kind in (staticmethod, classmethod):
        return kind(swap(value.__func__))
    if kind is property:
        return property(swap(value.fget), swap(value.fset), swap(value.fdel))
    if kind in (functools.partial, functools.partialmethod):
        return kind(swap(value.func), *swap(value.args), **swap(value.keywords))
    if kind is MethodType:
        function, owner = swap(value.__func__), swap(value.__self__)
        return value if function is value.__func__ else MethodType(function, owner)
    if kind is BuiltinMethodType and isinstance(value.__self__, np.ufunc | np.ndarray):
        owner = swap(value.__self__)
        return lambda *a, **k: getattr(owner, value.__name__)(*a, **k)
    if kind is functools.cached_property:
        cached = functools.cached_property(_eager(swap(value.func), target))
        cached.attrname = value.attrname
        return cached
    if kind is CACHED:
        if (function := swap(value.__wrapped__)) is value.__wrapped__:
            return value
        return functools.lru_cache(**value.cache_parameters())(_eager(function, target))
    if kind is functools.singledispatchmethod:
        choose = _chooser(value.dispatcher, swap)
        return lambda self, first, *a, **k: choose(first).__get__(self)(first, *a, **k)
    if kind is FunctionType and value.__globals__ is vars(functools) and hasattr(value, "registry"):
        choose = _chooser(value, swap)
        return lambda first, *a, **k: choose(first)(first, *a, **k)
    return None


def _eager(function: Function, target: Target) -> Function:
    @functools.wraps(function)
    def compute(*arguments: Any, **keywords: Any) -> Any:
        with target.eagerly():
            return function(*arguments, **keywords)

    return compute


def _chooser(dispatcher: Any, swap: Swap) -> Function:
    """Return a function that picks a `singledispatch` variant, taking any array for NumPy's."""
    variants = {each: swap(each) for each in dispatcher.registry.values()}
    return lambda value: variants[
        dispatcher.dispatch(np.ndarray if is_library_array(value) else type(value))
    ]


def scalar_function_of(value: Any) -> Function | None:
    """Return the function inside `np.vectorize` or `numba.vectorize`, or None for other values."""
    if isinstance(value, np.vectorize):
        return value.pyfunc
    is_numbas = type(value).__name__ == "DUFunc" and type(value).__module__.startswith("numba.")
    return value._dispatcher.py_func if is_numbas else None


def vectorized(original: Any, scalar: Function, vectorize: Function, swap: Swap) -> Function:
    """Apply a library's `vectorize` to a scalar function, with the options of the original."""
    if not isinstance(original, np.vectorize):
        return vectorize(scalar)  # type: ignore[no-any-return]
    options = {name: each for name in ("excluded", "signature") if (each := vars(original)[name])}
    function: Function = vectorize(scalar, **options)
    if not original.otypes or len(original.otypes) > 1:
        return function
    dtype = swap(np.dtype(original.otypes[0]).type)
    return lambda *arguments, **keywords: function(*arguments, **keywords).astype(dtype, copy=False)


def for_arrays(value: Any, swap: Swap) -> Any | None:
    """Return the counterpart of `math` or of one of its functions, or None for other values."""
    if value is math:
        return LazyModule(math, lambda name: swap(getattr(math, name)))
    if getattr(value, "__self__", None) is not math:
        return None
    if value.__name__ in _SPECIAL:
        return swap(getattr(import_module("scipy.special"), _SPECIAL[value.__name__]))
    # NumPy's remainder is another function than Python's.
    same = getattr(np, value.__name__, None) if value is not math.remainder else None
    return swap(same) if isinstance(same, np.ufunc) else value
