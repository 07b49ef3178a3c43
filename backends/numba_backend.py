"""Numba: kernels compiled with `njit`."""

import linecache
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from arraybench.adapter.base import Backend, Description, Function, Unsupported
from arraybench.adapter.rebind import rebind
from arraybench.adapter.user_code import UserCode

from .numba_errors import explain
from .support import blas_versions, import_library, where_is


def _recurses(function: Any, callers: tuple[Any, ...]) -> bool:
    if function.__code__ in callers:
        return True
    helpers = UserCode(function).helpers_of(function)
    return any(_recurses(helper, (*callers, function.__code__)) for helper in helpers)


class NumbaBackend(Backend):
    promotion_advice = (
        "Numba types a Python float as float64, and that widens float32 values; "
        "write constants as x.dtype.type(0.25)"
    )
    _cache: Path | None = None

    def environment(self, cache: Path) -> dict[str, str]:
        self._cache = cache
        return {"NUMBA_CACHE_DIR": str(cache)}

    def open(self) -> Description:
        self._numba = import_library("numba", "run `pip install numba`")
        # Numba's dot and matmul call SciPy's BLAS. Loading it is start-up, not a first call.
        import_library("scipy.linalg.cython_blas", "run `pip install scipy`")
        threads = self._numba.get_num_threads()
        versions = {
            "numba": self._numba.__version__,
            "llvmlite": version("llvmlite"),
            "scipy": version("scipy"),
            "threading": f"{self._numba.threading_layer()} ({threads} threads)",
            **blas_versions(),
        }
        return Description("CPU", versions)

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        from .numba_kernels import SPELLINGS

        if dtype == "float16":
            raise Unsupported("Numba has no float16 arithmetic on the CPU; use float32")
        return SPELLINGS.get(kernel) or rebind(function, np, self._njit)

    def _njit(self, function: Any) -> Any:
        """Cached where that is safe, since each round would otherwise compile it again."""
        code = function.__code__
        # Recursive code crashes when it is loaded from the cache.
        if function.__closure__ or _recurses(function, ()) or self._cache is None:
            return self._numba.njit(function)
        if code.co_name == "<lambda>":
            # The cache would take two on one line for the same function.
            columns = repr(list(code.co_positions()))
            function.__qualname__ = f"lambda_{zlib.crc32(columns.encode())}"
        if not Path(code.co_filename).is_file():
            # The cache needs a file, and a notebook's cell has none.
            text = "".join(linecache.getlines(code.co_filename))
            cell = self._cache / f"{zlib.crc32((code.co_filename + text).encode())}.py"
            if not text:
                return self._numba.njit(function)
            if not cell.exists():
                cell.write_text(text, encoding="utf-8")
            function.__code__ = code.replace(co_filename=str(cell))
        return self._numba.njit(function, cache=True)

    def explain(self, error: Exception) -> Unsupported | None:
        return explain(error)

    def device_of(self, array: Any) -> str:
        return where_is(array)

    def restore_dtypes(self, function: Any, arguments: tuple[Any, ...], outputs: Any) -> Any:
        # Numba hands every scalar to Python as a float64. Its signature tells what it really was.
        given = tuple(map(self._numba.typeof, arguments))
        for signature in getattr(function, "nopython_signatures", ()):
            if signature.args[: len(given)] == given:
                return self._restored(outputs, signature.return_type)
        return outputs

    def _restored(self, value: Any, kind: Any) -> Any:
        types = self._numba.types
        if isinstance(kind, types.BaseTuple):
            return tuple(map(self._restored, value, kind))
        is_scalar = isinstance(kind, types.Float | types.Complex)
        return np.dtype(str(kind)).type(value) if is_scalar else value
