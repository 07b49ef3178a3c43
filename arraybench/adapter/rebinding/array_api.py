"""Recognise code that is written for the Array API, and so finds the library by itself."""

import inspect
import sys
from importlib import import_module
from types import FunctionType
from typing import Any

from arraybench.adapter.rebinding.packages import is_array_api_support
from arraybench.adapter.user_code import UserCode, codes_in

_LOOK_UPS = {"array_namespace", "__array_namespace__"}
# Too common to be recognised by their names alone.
_OTHER_LOOK_UPS = {"get_namespace", "get_namespace_and_device"}


def asks_for_namespace(function: FunctionType) -> bool:
    """Tell whether a function asks its arrays for their library, itself or through a helper."""
    if _asks_directly(function):
        return True
    has_namespace = "xp" in (*function.__code__.co_varnames, *function.__code__.co_cellvars)
    return has_namespace and any(map(_asks_directly, UserCode().helpers_of(function)))


def runs_natively(function: FunctionType) -> bool:
    """Tell whether a package's function, or the one that it decorates, is Array API code."""
    inner = inspect.unwrap(function)
    if UserCode().holds(inner) or _declared_by_scipy(function).get("np_only"):
        return False
    return _asks_directly(function) or (isinstance(inner, FunctionType) and _asks_directly(inner))


def converts_to_numpy(function: FunctionType, library: str) -> bool:
    """Tell whether SciPy says that its function computes with NumPy when given these arrays."""
    declared = _declared_by_scipy(function)
    return bool(declared.get("cpu_only")) and library not in declared.get("exceptions", ())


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
        and is_array_api_support(each)
        for each in named
    )


def _declared_by_scipy(function: FunctionType) -> Any:
    table = getattr(sys.modules.get("scipy._lib._array_api"), "xp_capabilities_table", {})
    return table.get(function, {})
