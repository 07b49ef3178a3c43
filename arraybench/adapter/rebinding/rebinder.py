"""Choose the counterpart of each object that a function can reach."""

import sys
from collections import deque
from collections.abc import Callable
from functools import cached_property, partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.rebinding import array_api, classes, decorators, fallbacks, packages
from arraybench.adapter.rebinding.compiled import compiled_code
from arraybench.adapter.rebinding.functions import FunctionCopier
from arraybench.adapter.rebinding.names import (
    DottedName,
    LazyModule,
    Missing,
    is_of_random,
    look_up,
    public_names,
)
from arraybench.adapter.rebinding.packages import module_of, package_of
from arraybench.adapter.rebinding.target import Target, is_plain
from arraybench.adapter.user_code import UserCode, without_compiler

_BY_NAME = ("numpy", "scipy")
_OURS = "arraybench"


class Rebinder:
    """The copier behind `rebind`, which swaps each object only once.

    With `swaps_math`, it is for scalar functions that will be given arrays.
    """

    def __init__(self, user_code: UserCode, target: Target, swaps_math: bool = False) -> None:
        self._user_code = user_code
        self._target = target
        self._swaps_math = swaps_math
        # Originals and replacements by id. The original is kept, so that its id is not reused.
        self._swapped: dict[int, tuple[Any, Any]] = {}
        # Functions and classes are filled in after they are made, since they refer to each other.
        self._steps: deque[Callable[[], None]] = deque()
        self._functions = FunctionCopier(self.swap, self._steps.append)
        self._is_swapping = False

    def entry_point(self, function: FunctionType) -> Function:
        """Return the counterpart of a kernel, as a new function that can take attributes."""
        found: Function = self.swap(function)
        if self._target.compile_each:
            return found
        # The counterpart may be the library's own function, or the original.
        is_copy = found is not function and package_of(found) in (package_of(function), _OURS)
        if is_copy and isinstance(found, FunctionType):
            # A compiler would read the signature of the wrapped function, which may differ.
            vars(found).pop("__wrapped__", None)
            return found

        def forward(*arguments: Any, **keywords: Any) -> Any:
            return found(*arguments, **keywords)

        return forward

    def counterpart(self, value: Any) -> Any:
        """Swap a part of an argument. Only classes and functions are kept for the next time."""
        if self._target.random and is_of_random(value) and not isinstance(value, type):
            return self._target.random(value)
        if isinstance(value, type | ModuleType):
            return self.swap(value)
        has_data = isinstance(value, partial | MethodType) or self._follows(type(value))
        return self.swap(value) if callable(value) and not has_data else value

    def swap(self, value: Any) -> Any:
        """Return the counterpart of any object, which may be the object itself."""
        if is_plain(value):
            return value
        if id(value) not in self._swapped:
            was_swapping, self._is_swapping = self._is_swapping, True
            try:
                self._remember(value, value)  # in case it contains itself
                self._remember(value, self._find(value))
                if not was_swapping:
                    self._finish()
            except BaseException:
                del self._swapped[id(value)]  # or the next call would run the original
                raise
            finally:
                self._is_swapping = was_swapping
        return self._swapped[id(value)][1]

    def _remember(self, value: Any, new: Any) -> Any:
        self._swapped[id(value)] = value, new
        self._swapped.setdefault(id(new), (new, new))
        return new

    def _finish(self) -> None:
        while self._steps:
            self._steps.popleft()()

    def _find(self, value: Any) -> Any:
        target = self._target
        if target.random and is_of_random(value):
            return target.random(value)
        if type(value) in classes.CONTAINERS:
            return self._instance(value, type(value))
        return self._find_other(value)

    def _find_other(self, value: Any) -> Any:
        target = self._target
        if isinstance(value, np.ndarray):
            return target.upload(value) if target.upload and value.dtype.kind in "biufc" else value
        if self._swaps_math and (found := decorators.for_arrays(value, self.swap)) is not None:
            return found
        if scalar := decorators.scalar_function_of(value):
            vectorize = target.vectorize or self.swap(np.vectorize)
            if isinstance(vectorize, Missing):
                return vectorize
            return decorators.vectorized(
                value, self._for_scalars.swap(scalar), vectorize, self.swap
            )
        if (plain := without_compiler(value)) is not value:
            return self.swap(plain)
        if isinstance(value, ModuleType):
            return self._module(value)
        is_named = package_of(value) in _BY_NAME or isinstance(value, np.ufunc)
        return self._named(value, list(public_names(value)) if is_named else [])

    @cached_property
    def _for_scalars(self) -> "Rebinder":
        return self if self._swaps_math else Rebinder(self._user_code, self._target, True)

    def _module(self, module: ModuleType) -> ModuleType:
        def attribute(name: str) -> Any:
            found = getattr(module, name)
            is_random = self._target.random and is_of_random(found)
            if package_of(module) not in _BY_NAME or is_plain(found) or is_random:
                return self.swap(found)
            if isinstance(found, ModuleType | np.ndarray) or "._" in module.__name__:
                return self.swap(found)
            # The name that was written comes first, since a library's aliases may differ.
            own = look_up([(*module.__name__.split("."), name)], self._target)
            if own is not None:
                return own
            if package_of(module) == "scipy":
                return self.swap(found)
            return self._named(found, [(*module.__name__.split("."), name), *public_names(found)])

        is_swapped = package_of(module) == "numpy" or self._may_follow(module)
        return LazyModule(module, attribute) if is_swapped else module

    def _named(self, value: Any, names: list[DottedName]) -> Any:
        """Return the library's object of one of these names, or else what stands in for it."""
        if (found := look_up(names, self._target)) is not None:
            return found
        if names and names[0][:2] == ("scipy", "sparse") and hasattr(value, "tocsr"):
            return Missing("arraybench does not convert SciPy's sparse matrices for this library")
        if not names or names[0][0] == "scipy":
            return self._followed(value, ".".join(names[0]) if names else None)
        for name in names:
            if name in fallbacks.WRITTEN_IN_NUMPY:
                return self.swap(fallbacks.WRITTEN_IN_NUMPY[name])
        own = fallbacks.numpys_own(value, names, self.swap)
        cause = f"{self._target.name} has no counterpart of {'.'.join(names[0])}"
        return Missing(cause) if own is None else own

    def _followed(self, value: Any, public_name: str | None) -> Any:
        if (found := decorators.redecorated(value, self.swap, self._target)) is not None:
            return found
        if isinstance(value, FunctionType) and self._is_users(value):
            return self._users_function(value)
        if array_api.is_array_api_code(value) and self._may_follow(value):
            return array_api.as_it_is(value, public_name, self._target)
        if packages.is_compiled(value) and package_of(value) != package_of(self._target.library):
            return compiled_code(value, public_name)
        if isinstance(value, FunctionType):
            return self._packages_function(value)
        return self._class(value) if isinstance(value, type) else self._object(value)

    def _users_function(self, function: FunctionType) -> Function:
        copy, native = self._functions.copy(function), self._target.native
        if self._target.compile_each:
            return self._target.compile_each(copy)  # type: ignore[no-any-return]
        if self._target.translate:
            return self._target.translate(copy)  # type: ignore[no-any-return]
        return native(copy) if native and array_api.asks_for_namespace(function) else copy

    def _packages_function(self, function: FunctionType) -> Function:
        if self._follows(function):
            return self._functions.copy_lazily(function)
        inner = vars(function).get("__wrapped__")
        if inner is not None and self.swap(inner) is not inner:
            return self._functions.copy_wrapper(function)
        return function

    def _object(self, value: Any) -> Any:
        kind = self.swap(type(value)) if self._follows(type(value)) else None
        if not isinstance(kind, type) or kind is type(value):
            return value
        if type(value) in kind.__mro__:
            return self._instance(value, kind)
        # The library has a class of its own, and those for sparse matrices take SciPy's.
        return kind(value) if module_of(value).startswith("scipy.sparse._") else value

    def _class(self, kind: type) -> type:
        if not (self._follows(kind) and classes.can_derive(kind)):
            return kind
        derived = classes.derive(kind, self.swap)
        if derived is not kind:
            self._steps.append(partial(classes.swap_members, derived, self.swap))
        return derived

    def _instance(self, value: Any, kind: Any) -> Any:
        return classes.copy_instance(value, kind, self.swap, partial(self._remember, value))

    def _is_users(self, value: Any) -> bool:
        """Tell whether a function, a module or a class is the user's, and so is copied at once."""
        if module_of(value) == fallbacks.__name__:
            return True
        if package_of(value) in _BY_NAME:
            return False
        return self._user_code.holds(
            sys.modules.get(value.__module__) if isinstance(value, type) else value
        )

    def _may_follow(self, value: Any) -> bool:
        is_library = package_of(value) == package_of(self._target.library)
        return self._is_users(value) or not (packages.is_left_alone(value) or is_library)

    def _follows(self, value: Any) -> bool:
        """Tell whether a function or a class is the user's, or of a package that uses NumPy."""
        if self._is_users(value):
            return True
        # A notebook's classes, and those of a file that was never imported, have no module.
        is_unlisted = module_of(value) == "__main__" or module_of(value) not in sys.modules
        return self._may_follow(value) and (is_unlisted or packages.uses_numpy(package_of(value)))
