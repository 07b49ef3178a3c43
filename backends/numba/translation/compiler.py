"""Compile a function as it is if Numba can, and otherwise with its refused lines translated.

Each helper is compiled in the same way, once for each signature. The edits are kept in the
metadata of the compiled function, together with those of the functions that it calls.
"""

from contextlib import suppress
from types import FunctionType
from typing import Any

from numba.core import errors
from numba.core.compiler import Compiler

from arraybench.adapter.base import Edit, Unsupported
from arraybench.adapter.source_edits import as_refusal

from ..edits import add_edits
from .aliases import Callees
from .hazards import has_suspects
from .rewriting import Rewriter
from .source import Source
from .supplied import supplied_edits

_NOT_REFUSALS = Unsupported, MemoryError, errors.ForceLiteralArg


def compiler_for_a_kernel(translates: bool, inner: type = Compiler) -> type:
    """Return a `pipeline_class` for `njit`, to be shared by the functions of one kernel.

    `inner` compiles each function, as it is or as it was translated.
    """
    shared = {"translates": translates, "inner": inner, "callees": Callees(), "written": {}}
    return type("KernelCompiler", (_Translating,), shared)


class _Translating(Compiler):  # type: ignore[misc]
    translates: bool
    inner: type
    callees: Callees
    written: dict[str, str]

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._settings = settings

    def compile_extra(self, function: FunctionType) -> Any:
        """Return Numba's result for a function, with its edits."""
        source = Source.of(function)
        if source and self.translates:
            self.callees.follow(source)
        # Numba knows a recursive call by the function object, which a translation replaces.
        if source and self.translates and not self.callees.is_recursive(source):
            state, compiled, edits = self._compile_or_translate(source)
        else:
            state, compiled, edits = *self._compile(function), []
        edits += supplied_edits(function, state)
        if edits and not self.translates:
            raise as_refusal(edits[0])
        add_edits(compiled, state, edits)
        return compiled

    def _compile_or_translate(self, source: Source) -> tuple[Any, Any, list[Edit]]:
        is_suspect = has_suspects(source, self.callees.aliases(source, {}))
        refusal: Exception | None = None
        if not is_suspect:
            try:
                return *self._compile(source.function), []
            except _NOT_REFUSALS:
                raise
            except Exception as error:  # Numba's compiler also raises Python's own errors
                refusal = error
        try:
            edits = Rewriter(source, self.callees, self.written).translate(self._settings)
        except errors.TypingError:
            # Numba may still compile it, and then validation judges the result.
            with suppress(Exception):
                if is_suspect:
                    return *self._compile(source.function), []
            raise
        if refusal and not edits:
            raise refusal
        return *self._compile(source.build(source.file) if edits else source.function), edits

    def _compile(self, function: FunctionType | None) -> tuple[Any, Any]:
        compiler = self.inner(*self._settings)
        compiled = compiler.compile_extra(function)
        return compiler.state, compiled
