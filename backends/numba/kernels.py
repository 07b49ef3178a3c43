"""Compile the built-in kernels as they are written. Numba has no versions of its own."""

from types import FunctionType
from typing import Any

from numba.core.compiler import Compiler
from numba.core.errors import TypingError


def translating_if_refused(compiler: type) -> type:
    """Wrap a `pipeline_class`, so that a function that it refuses gets the edits of a user's."""

    class BuiltInCompiler(Compiler):  # type: ignore[misc]
        def __init__(self, *settings: Any) -> None:
            super().__init__(*settings)
            self._settings = settings

        def compile_extra(self, function: FunctionType) -> Any:
            try:
                return compiler(*self._settings).compile_extra(function)
            except TypingError:
                # Imported late, so that it adds nothing to the other kernels' first calls.
                from .translation.compiler import compiler_for_a_kernel

                translating = compiler_for_a_kernel(True, compiler)
                return translating(*self._settings).compile_extra(function)

    return BuiltInCompiler
