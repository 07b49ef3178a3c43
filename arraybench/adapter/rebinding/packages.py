"""Tell which package a value belongs to, and whether it has Python code to follow."""

import sys
from traceback import walk_tb
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.user_code import UserCode

_ARRAY_LIBRARIES = {
    *("numpy", "numba", "llvmlite", "jax", "jaxlib", "ml_dtypes", "torch", "tensorflow"),
    *("cupy", "cupyx", "cupy_backends"),
}
# These keep NumPy's arrays inside containers of their own, so they count as compiled code.
_CONTAINER_LIBRARIES = {"pandas", "polars", "pyarrow", "xarray", "dask", "h5py", "matplotlib"}
_using_numpy: set[str] = set()


def module_of(value: Any) -> str:
    """Return the name of the module that defines a value, or that defines its type."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):  # a wrapper's `__module__` is that of what it wraps
        return value.__globals__.get("__name__") or ""
    name = getattr(value, "__module__", None) if callable(value) else None
    return name if isinstance(name, str) else str(type(value).__module__)


def package_of(value: Any) -> str:
    """Return the top-level package of `module_of(value)`."""
    return module_of(value).partition(".")[0]


def is_left_alone(value: Any) -> bool:
    """Tell whether a value belongs to Python, an array library, the Array API or arraybench."""
    return is_left_alone_module(module_of(value))


def is_array_api_support(module: str) -> bool:
    """Tell whether a module belongs to array-api-compat or the like, or to a vendored copy."""
    return any(part.lstrip("_").startswith("array_api") for part in module.split("."))


def is_left_alone_module(module: str) -> bool:
    """Tell the same as `is_left_alone`, from the name of a module."""
    package = module.partition(".")[0]
    is_library = package in _ARRAY_LIBRARIES or is_array_api_support(module)
    return is_library or package in sys.stdlib_module_names or package == "arraybench"


def function_that_failed(error: BaseException) -> str | None:
    """Name the public function of an installed package inside which `error` arose, if any."""
    name = None
    for frame, _ in walk_tb(error.__traceback__):
        module, code = frame.f_globals.get("__name__", ""), frame.f_code
        function = code.co_qualname.removesuffix(".__init__")
        is_public = not any(part.startswith(("_", "<")) for part in function.split("."))
        if UserCode().runs_in(frame):  # a package can call the user's code in turn
            name = None
        elif is_public and not is_left_alone_module(module):
            name = name or f"{function} of {module.partition('.')[0]}"
    return name


def uses_numpy(package: str) -> bool:
    """Tell whether any module of a package that is loaded so far has imported NumPy or SciPy."""
    if package not in _using_numpy:
        modules = (m for name, m in list(sys.modules.items()) if name.split(".")[0] == package)
        values = (each for module in modules for each in getattr(module, "__dict__", {}).values())
        kinds = ModuleType, FunctionType, BuiltinFunctionType, np.ufunc, type(np.sum)
        if any(type(each) in kinds and package_of(each) in ("numpy", "scipy") for each in values):
            _using_numpy.add(package)
    return package in _using_numpy


def is_compiled(value: Any) -> bool:
    """Tell whether a value is a function or a class of a package, with no Python code to follow."""
    if isinstance(value, np.ufunc) or type(value).__name__ in ("fortran", "GUFunc"):
        return True
    if not callable(value) or is_left_alone(value):
        return False
    if isinstance(value, type):
        bases = (each for each in value.__mro__ if not is_left_alone(each))
        return not issubclass(value, BaseException) and any(
            has_compiled_constructor(each) or package_of(each) in _CONTAINER_LIBRARIES
            for each in bases
        )
    if isinstance(value, FunctionType):
        return package_of(value) in _CONTAINER_LIBRARIES
    return (
        isinstance(value, BuiltinFunctionType)
        or has_compiled_constructor(type(value))
        or ("cython" in type(value).__name__)
    )


def has_compiled_constructor(kind: type) -> bool:
    """Tell whether a class itself, and not one of its bases, makes its instances in C."""
    return isinstance(vars(kind).get("__new__"), BuiltinFunctionType)
