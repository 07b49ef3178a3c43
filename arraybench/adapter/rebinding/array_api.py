"""Recognise code that is written for the Array API, and so finds the library by itself."""

import inspect
import sys
from collections.abc import Hashable
from importlib import import_module
from types import FunctionType
from typing import Any

from arraybench.adapter.base import Function
from arraybench.adapter.rebinding.compiled import Refusing, compiled_code
from arraybench.adapter.rebinding.packages import is_array_api_support, module_of, package_of
from arraybench.adapter.rebinding.target import Target
from arraybench.adapter.user_code import UserCode, codes_in

# These look at the type of an array, to the same end.
_FIND_THE_LIBRARY = ("einops", "opt_einsum")
_LOOK_UPS = {"array_namespace", "__array_namespace__"}
# Too common to be recognised by their names alone.
_OTHER_LOOK_UPS = {"get_namespace", "get_namespace_and_device"}


def asks_for_namespace(function: FunctionType) -> bool:
    """Tell whether a function asks its arrays for their library, itself or through a helper."""
    if _asks_directly(function):
        return True
    has_namespace = "xp" in (*function.__code__.co_varnames, *function.__code__.co_cellvars)
    return has_namespace and any(map(_asks_directly, UserCode().helpers_of(function)))


def is_array_api_code(value: Any) -> bool:
    """Tell whether a package's function, or what it decorates, takes any library's arrays."""
    if declared := _declared_by_scipy(value):
        return not declared.get("np_only")
    if not isinstance(value, FunctionType) or UserCode().holds(inner := inspect.unwrap(value)):
        return False
    functions = (each for each in (value, inner) if isinstance(each, FunctionType))
    return package_of(value) in _FIND_THE_LIBRARY or any(map(_asks_directly, functions))


def as_it_is(function: Function, public_name: str | None, target: Target) -> Function:
    """Return a package's Array API code uncopied, unless it would compute with NumPy."""
    if package_of(function) in ("scipy", "sklearn") and not _of_scipy("SCIPY_ARRAY_API"):
        return Refusing(
            function,
            f"{public_name or function.__name__} takes other arrays than NumPy's only on request",
            "set the environment variable SCIPY_ARRAY_API=1",
        )
    declared = _declared_by_scipy(function)
    converts = declared.get("cpu_only") and target.name not in declared.get("exceptions", ())
    # The hook `native` sees for itself whether an array is handed to NumPy.
    if converts and not target.native:
        return compiled_code(function, public_name)
    if package_of(function) == "sklearn":
        function = sys.modules["sklearn"].config_context(array_api_dispatch=True)(function)
    return target.native(function) if target.native else function


def supply_namespace(array_type: Any, library: str) -> None:
    """Give a library's arrays the method `__array_namespace__`, from array-api-compat."""

    def namespace(array: Any, *, api_version: str | None = None) -> Any:
        return import_module(f"array_api_compat.{library}")

    if not hasattr(array_type, "__array_namespace__"):
        array_type.__array_namespace__ = namespace


def _asks_directly(function: FunctionType) -> bool:
    names = {name for code in codes_in(function.__code__) for name in code.co_names}
    named = (function.__globals__.get(name) for name in names)
    return bool(names & _LOOK_UPS) or any(
        isinstance(each, FunctionType)
        and each.__name__ in _LOOK_UPS | _OTHER_LOOK_UPS
        and is_array_api_support(module_of(each))
        for each in named
    )


def _declared_by_scipy(value: Any) -> Any:
    """Return what SciPy says of the libraries that one of its functions supports."""
    table = _of_scipy("xp_capabilities_table") or {}
    is_function = callable(value) and not isinstance(value, type) and isinstance(value, Hashable)
    return table.get(value, {}) if is_function else {}


def _of_scipy(name: str) -> Any:
    # SciPy has no public way to these.
    return getattr(sys.modules.get("scipy._lib._array_api"), name, None)
