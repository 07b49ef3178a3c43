"""Rebind for a compiler that takes NumPy's own objects, but cannot call plain Python."""

import inspect
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.rebinding.names import LazyModule
from arraybench.adapter.rebinding.packages import package_of
from arraybench.adapter.rebinding.rebinder import Rebinder
from arraybench.adapter.user_code import without_compiler

# The attribute in which a stand-in for `np.vectorize` keeps the name of its scalar function.
VECTORIZED = "__vectorized_from__"


class CompilingRebinder(Rebinder):
    """Swaps only functions, and compiles each of them."""

    def entry_point(self, function: FunctionType) -> Function:
        """Return the compiled copy of a kernel."""
        if self._target.compile_each and _takes_any_keywords(function):
            raise _refusal(function)
        copy: Function = self._remember(function, self._compiled(function))
        self._finish()
        return copy

    def _find_other(self, value: Any) -> Any:
        if value is np and self._target.random:
            return LazyModule(
                np, lambda n: self.swap(np.random) if n == "random" else getattr(np, n)
            )
        if isinstance(value, np.vectorize) and self._target.vectorize and not value.signature:
            scalar = without_compiler(self.swap(value.pyfunc))
            if not isinstance(scalar, FunctionType):
                return value
            ufunc = self._target.vectorize(scalar)
            setattr(ufunc, VECTORIZED, scalar.__name__)
            return ufunc
        if package_of(value) == "scipy":
            return value
        if isinstance(value, ModuleType) and self._may_follow(value):
            return LazyModule(value, lambda name: self.swap(getattr(value, name)))
        if isinstance(value, FunctionType) and self._can_compile(value):
            return _Refused(value) if _takes_any_keywords(value) else self._compiled(value)
        return value

    def _can_compile(self, function: FunctionType) -> bool:
        if self._is_users(function):
            return True
        # Numba fails obscurely on a call that leaves out keyword-only arguments.
        if function.__code__.co_kwonlyargcount or not self._follows(function):
            return False
        # A package that imports Numba may have given it another version of the function.
        return "numba" not in map(package_of, function.__globals__.values())

    def _compiled(self, function: FunctionType) -> Any:
        copy = self._functions.copy(function)
        # Numba has no use for attributes, and `__wrapped__` would mislead it.
        self._steps.append(vars(copy).clear)
        return self._target.compile_each(copy) if self._target.compile_each else copy


class _Refused:
    """Stands for a function that Numba cannot compile, and says why if Numba asks for its type."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    @property
    def _numba_type_(self) -> NoReturn:
        raise _refusal(self._function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:  # from object mode
        return self._function(*arguments, **keywords)


def _refusal(function: FunctionType) -> Unsupported:
    whose = "the decorator of " if "__wrapped__" in vars(function) else ""
    return Unsupported(
        f"Numba cannot compile **kwargs, which {whose}{function.__name__} takes",
        "write a function with plain parameters",
    )


def _takes_any_keywords(function: FunctionType) -> bool:
    return bool(function.__code__.co_flags & inspect.CO_VARKEYWORDS)
