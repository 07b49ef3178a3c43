"""Decide which code is followed, and refuse to hand a library's arrays to compiled code."""

import sys
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.base import Unsupported
from arraybench.adapter.rebinding.target import is_library_array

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
    package = package_of(value)
    return (
        package in sys.stdlib_module_names
        or package in _ARRAY_LIBRARIES
        or package == "arraybench"
        or is_array_api_support(value)
    )


def is_array_api_support(value: Any) -> bool:
    """Tell whether a value belongs to array-api-compat or the like, or to a vendored copy."""
    return any(part.lstrip("_").startswith("array_api") for part in module_of(value).split("."))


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


class Compiled:
    """Stands for compiled code, and raises `Unsupported` if it is handed a library's array.

    On the CPU, such code could read the array, and its time would pass for the library's.
    """

    def __init__(self, original: Any, public_name: str | None) -> None:
        self.__original = original
        self.__name = public_name

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the compiled code, unless one of the arguments is or holds a library's array."""
        if _holds_array([arguments, keywords]):
            what = self.__name or _public_caller() or "this"
            raise Unsupported(
                f"{what} runs compiled code for NumPy's arrays, which arraybench cannot convert",
                "write that step with NumPy's functions",
            )
        return self.__original(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.__original, name)
        return Compiled(found, self.__name) if callable(found) else found

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.__original)

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self.__original)


def _holds_array(value: Any) -> bool:
    if isinstance(value, tuple | list | dict):
        return any(map(_holds_array, value.values() if isinstance(value, dict) else value))
    return is_library_array(value)


def _public_caller() -> str | None:
    """Name the outermost public function of the package that is making the present call."""
    frame: Any = sys._getframe(2)
    package, name = frame.f_globals.get("__package__", "").partition(".")[0], None
    while package and frame and frame.f_globals.get("__name__", "").startswith(package):
        function = frame.f_code.co_qualname.removesuffix(".__init__")
        if not any(part.startswith(("_", "<")) for part in function.split(".")):
            name = f"{package}'s {function}"
        frame = frame.f_back
    return name
