"""Refuse to hand a library's arrays to code that would compute with NumPy's.

On the CPU such code could read the arrays, and its time would pass for the library's.
"""

from typing import Any

from arraybench.adapter.base import Unsupported
from arraybench.adapter.rebinding.packages import package_of
from arraybench.adapter.rebinding.target import is_library_array


class Refusing:
    """Stands for a function or a class, and raises `Unsupported` if given a library's array."""

    def __init__(self, original: Any, cause: str, remedy: str) -> None:
        self.__original = original
        self.__reason = cause, remedy

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the original, unless one of the arguments is or holds a library's array."""
        if _holds_array([arguments, keywords]):
            raise Unsupported(*self.__reason)
        return self.__original(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.__original, name)
        return Refusing(found, *self.__reason) if callable(found) else found

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.__original)

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self.__original)


def compiled_code(original: Any, public_name: str | None) -> Refusing:
    """Stand in for a function or a class that has no Python code to follow."""
    package = package_of(original)
    # A ufunc's type is NumPy's, whoever made it.
    whose = "" if package in ("numpy", "builtins", "numba") else f" of {package}"
    cause = (
        f"{public_name} runs compiled code" if public_name else f"this runs compiled code{whose}"
    )
    remedy = "write that step with NumPy's functions"
    return Refusing(original, f"{cause}, which arraybench cannot convert", remedy)


def _holds_array(value: Any) -> bool:
    if isinstance(value, tuple | list | dict):
        return any(map(_holds_array, value.values() if isinstance(value, dict) else value))
    return is_library_array(value)
