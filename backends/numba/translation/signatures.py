"""Ask Numba whether it takes one call."""

from contextlib import suppress
from typing import Any

from numba.core import errors
from numba.core.registry import cpu_target


def result_type(function: Any, positional: list[Any], keywords: dict[str, Any]) -> Any:
    """Return the type that a function's type gives for these types, or None if Numba refuses."""
    with suppress(Exception):  # Numba's overloads also raise Python's own errors
        context = cpu_target.typing_context
        return context.resolve_function_type(function, tuple(positional), keywords).return_type
    return None


def numba_takes(function: Any, positional: list[Any], keywords: dict[str, Any]) -> bool:
    """Tell whether plain Numba can call one of NumPy's functions with arguments of these types."""
    with suppress(errors.TypingError, ValueError):
        kind = cpu_target.typing_context.resolve_value_type(function)
        return result_type(kind, positional, keywords) is not None
    return False
