"""Numba: kernels compiled with `njit`."""

from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np

from arraybench.adapter.base import Description, Edit, Function, RemovedWork, Unsupported
from arraybench.adapter.precompile import CompilesOnce
from arraybench.adapter.rebind import rebind
from arraybench.adapter.user_code import has_a_loop
from arraybench.kernels import GROUPS
from arraybench.kernels.registry import KERNELS

from ..drawing import Drawing
from ..support import TUNED_FORMS, OnNumpyArrays, blas_versions, import_library
from . import result_pool
from .edits import edits_of
from .errors import explain
from .random_errors import explain_draws


class NumbaBackend(Drawing, OnNumpyArrays, CompilesOnce):
    """The adapter for Numba, on the CPU."""

    promotion_advice = (
        "Numba types a Python float as float64, and that widens float32 values; "
        "write constants as x.dtype.type(0.25)"
    )
    tuned_forms = TUNED_FORMS
    modules = ("numba", "scipy.linalg.cython_blas")

    def __init__(self) -> None:
        self._cache: Path | None = None
        self._removed: dict[Function, RemovedWork | None] = {}

    def environment(self, cache: Path) -> dict[str, str]:
        """Put Numba's compile cache under `cache`, and keep that folder for `WholeCache`."""
        self._cache = cache
        return {"NUMBA_CACHE_DIR": str(cache)}

    def open(self) -> Description:
        """Import Numba and SciPy's BLAS, and start Numba's threads."""
        self._numba = import_library("numba", "run `pip install numba`")
        # Numba's dot and matmul call SciPy's BLAS. Loading it is start-up, not a first call.
        import_library("scipy.linalg.cython_blas", "run `pip install scipy`")
        threads = self._numba.get_num_threads()
        versions = {
            "numba": self._numba.__version__,
            "llvmlite": version("llvmlite"),
            "scipy": version("scipy"),
            "threading": f"{self._numba.threading_layer()} ({threads} threads)",
            **blas_versions("scipy"),
        }
        return Description("CPU", versions)

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return a tuned form, or else wrap the kernel and its helpers in `njit`."""
        from .tuned import FORMS

        if dtype == "float16":
            raise Unsupported("Numba has no float16 arithmetic on the CPU; use float32")
        if kernel == "fft":
            raise Unsupported("Numba has no FFT; call another library's outside compiled code")
        if kernel in FORMS:
            return FORMS[kernel]
        return self._compiled(kernel, function, dtype)

    def compile_with_draws(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Wrap a function that draws in `njit`, with what Numba lacks of `np.random` supplied."""
        return self._compiled(kernel, function, dtype, self._random.counterpart)

    def _compiled(
        self, kernel: str, function: Function, dtype: str, random: Function | None = None
    ) -> Function:
        return self._njit(kernel, function, self._compiler(kernel, dtype), random)

    def _njit(
        self, kernel: str, function: Function, compiler: type, random: Function | None
    ) -> Function:
        """Wrap a kernel's functions in `njit`. A built-in one is translated only if refused."""
        if kernel in KERNELS:
            from .kernels import translating_if_refused

            compiler = translating_if_refused(compiler)
        else:
            from .translation.compiler import compiler_for_a_kernel

            compiler = compiler_for_a_kernel(self.translates, compiler)
        njit = self._numba.njit(pipeline_class=compiler)
        compiled = rebind(function, np, njit, random=random, vectorize=self._numba.vectorize)
        return self._cached(compiled, kernel, function)

    def _compiler(self, kernel: str, dtype: str) -> type:
        from .constants import Float32Compiler

        narrow = dtype == "float32" and kernel in GROUPS["workloads"]
        return cast(type, Float32Compiler if narrow else self._numba.core.compiler.Compiler)

    def edits(self, function: Any, arguments: tuple[Any, ...]) -> list[Edit]:
        """Return the edits that were noted when the function was compiled for these arguments."""
        compiled = self._compiled_for(function, arguments)
        return edits_of(compiled) if compiled else []

    def _compiled_for(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        for signature, compiled in getattr(function, "overloads", {}).items():
            if signature[: len(arguments)] == tuple(map(self._numba.typeof, arguments)):
                return compiled
        return None

    def _make_random(self) -> Any:
        from .random import NumbaRandom

        return NumbaRandom()

    def _cached(self, compiled: Any, kernel: str, function: Function) -> Function:
        from .cache import WholeCache

        if self._cache:
            code = function.__code__
            place = code.co_filename, code.co_qualname, list(code.co_positions())
            identity = kernel, self.switch, self.translates, place
            compiled._cache = WholeCache(self._cache, repr(identity))
        return cast(Function, compiled)

    def explain(self, error: Exception) -> Unsupported | None:
        """Reduce a Numba compilation error to a cause, a remedy and the user's line."""
        return explain_draws(error) or explain(error)

    def removed_work(
        self,
        function: Function,
        arguments: tuple[Any, ...],
        written: Function,
        small: tuple[Any, ...],
    ) -> RemovedWork | None:
        """Look for loops whose results are unused, once for all sizes."""
        from .unused_work import unused_work

        if written not in self._removed:
            is_compiled = hasattr(function, "py_func") and has_a_loop(written)
            self._removed[written] = unused_work(written, small) if is_compiled else None
        return self._removed[written]

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Return the call's peak bytes, including those that a tuned form would have reused."""
        result_pool.release()
        return super().allocated_by(function, arguments)

    def restore_dtypes(self, function: Any, arguments: tuple[Any, ...], outputs: Any) -> Any:
        """Convert scalar outputs to the types in the compiled function's signature."""
        # Numba hands every scalar to Python as a float64. Its signature tells what it really was.
        compiled = self._compiled_for(function, arguments)
        return self._restored(outputs, compiled.signature.return_type) if compiled else outputs

    def _restored(self, value: Any, kind: Any) -> Any:
        types = self._numba.types
        if isinstance(kind, types.BaseTuple):
            return tuple(map(self._restored, value, kind))
        is_scalar = isinstance(kind, types.Float | types.Complex)
        return np.dtype(str(kind)).type(value) if is_scalar else value
