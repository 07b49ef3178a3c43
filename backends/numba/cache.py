"""A disk cache from which a Numba function runs as fast as when it was freshly compiled.

Numba's own cache stores a function with copies of the routines that it calls. A process that
compiled it calls the originals, and those can be four times as fast, as with `sum(axis)`. So this
cache stores the originals too, and loads them first.
"""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from .edits import EDITS, edits_of

# This symbol marks the code of a recursive function, which crashes when it is loaded.
_UNRESOLVED = ".numba.unresolved$"
_loaded: dict[bytes, Any] = {}


class WholeCache(NullCache):  # type: ignore[misc]
    """A cache of a function with the routines that it calls. On any error, Numba compiles again."""

    def __init__(self, folder: Path, identity: str) -> None:
        self._folder = folder
        self._identity = identity

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store the function, its routines and its edits atomically, if they can be reloaded."""
        with suppress(Exception):
            library = compiled.library
            if library.has_dynamic_globals or _UNRESOLVED in library.get_llvm_str():
                return
            routines = [each.serialize_using_object_code() for each in _called_by(library, set())]
            unfinished = self._file(signature).with_suffix(".part")
            unfinished.write_bytes(dumps((routines, compiled._reduce(), edits_of(compiled))))
            unfinished.replace(self._file(signature))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load the routines and then the function, or return None if that fails."""
        with suppress(Exception):
            stored = self._file(signature).read_bytes()
            context.refresh()
            routines, function, edits = pickle.loads(stored)
            for routine in routines:
                if (code := routine[2][0]) not in _loaded:
                    _loaded[code] = context.codegen().unserialize_library(routine)
            return CompileResult._rebuild(context, *function)._replace(metadata={EDITS: edits})
        return None

    def _file(self, signature: Any) -> Path:
        name = hashlib.sha256(f"{self._identity} {signature}".encode()).hexdigest()[:32]
        return self._folder / f"{name}.compiled"


def _called_by(library: Any, seen: set[int]) -> Iterator[Any]:
    """Yield the code libraries that `library` links, innermost first.

    Numba's runtime is left out: it keeps no object code, and every process has it.
    """
    for each in library._linking_libraries:
        if id(each) not in seen and each._object_caching_enabled:
            seen.add(id(each))
            yield from _called_by(each, seen)
            yield each
