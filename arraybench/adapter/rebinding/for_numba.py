"""Rebind for a compiler that takes NumPy's own objects, but cannot call plain Python."""

import inspect
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function, Unsupported
from arraybench.adapter.rebinding.names import LazyModule
from arraybench.adapter.rebinding.packages import package_of
from arraybench.adapter.rebinding.rebinder import Rebinder
from arraybench.adapter.user_code import without_compiler


class CompilingRebinder(Rebinder):
    """Swaps only functions, and compiles each of them."""

    def entry_point(self, function: FunctionType) -> Function:
        """Return the compiled copy of a kernel."""
        if self._target.compile_each and _takes_any_keywords(function):
            raise Unsupported(
                "Numba cannot compile **kwargs, which this function or its decorator takes",
                "write a function with plain parameters",
            )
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
            return self._target.vectorize(scalar) if isinstance(scalar, FunctionType) else value
        if package_of(value) == "scipy":
            return value
        if isinstance(value, ModuleType) and self._may_follow(value):
            return LazyModule(value, lambda name: self.swap(getattr(value, name)))
        if isinstance(value, FunctionType) and self._can_compile(value):
            return self._compiled(value)
        return value

    def _can_compile(self, function: FunctionType) -> bool:
        if _takes_any_keywords(function):
            return False
        # A package that imports Numba may have given it another version of the function.
        return self._is_users(function) or (
            self._follows(function)
            and "numba" not in map(package_of, function.__globals__.values())
        )

    def _compiled(self, function: FunctionType) -> Any:
        copy = self._functions.copy(function)
        # Numba has no use for attributes, and `__wrapped__` would mislead it.
        self._steps.append(vars(copy).clear)
        return self._target.compile_each(copy) if self._target.compile_each else copy


def _takes_any_keywords(function: FunctionType) -> bool:
    return bool(function.__code__.co_flags & inspect.CO_VARKEYWORDS)
