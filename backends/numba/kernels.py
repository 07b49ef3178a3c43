"""Compile the built-in kernels as they are written. Numba has no versions of its own."""

from types import FunctionType
from typing import Any

from numba.core.compiler import Compiler
from numba.core.errors import TypingError

from .constants import Float32Compiler


def built_in_compiler(narrows: bool) -> type:
    """Return a `pipeline_class` for `njit`, which makes constants float32 if it `narrows`."""
    return _AsWrittenInFloat32 if narrows else _AsWritten


class _AsWritten(Compiler):  # type: ignore[misc]
    """Numba's compiler, which gives a function that it refuses the edits that a user's gets."""

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._settings = settings

    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except TypingError:
            # Imported late, so that it adds nothing to the other kernels' first calls.
            from .translation.compiler import compiler_for_a_kernel

            return compiler_for_a_kernel(True)(*self._settings).compile_extra(function)


class _AsWrittenInFloat32(Float32Compiler, _AsWritten):
    pass
