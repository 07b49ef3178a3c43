"""CuPy: kernels run as written, on CuPy's arrays and functions."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from arraybench.adapter.base import Description, Function, Unavailable, Unsupported
from arraybench.adapter.precompile import CompilesOnce
from arraybench.adapter.rebind import rebind
from arraybench.adapter.rebinding.array_api import supply_namespace
from arraybench.adapter.strides import underlying
from arraybench.errors import first_line

from .. import support
from ..drawing import Drawing


class CupyBackend(Drawing, CompilesOnce):
    """The adapter for CuPy, on one NVIDIA GPU."""

    device = "gpu"
    modes = ("resident", "roundtrip", "pinned")
    asynchronous = True
    takes_objects = True
    tuned_forms = (*support.TUNED_FORMS, "attention_tuned", "histogram_tuned")
    modules = ("cupy", "cupyx")

    def environment(self, cache: Path) -> dict[str, str]:
        """Put CuPy's and the driver's compile caches under `cache`, and turn TF32 off."""
        return {
            "CUPY_CACHE_DIR": str(cache),
            "CUDA_CACHE_PATH": str(cache / "driver"),
            "CUPY_TF32": "0",
            "SCIPY_ARRAY_API": "1",
        }

    def open(self) -> Description:
        """Import CuPy, create the CUDA context, and check that NVRTC loads."""
        remedy = support.gpu_remedy()
        self._cupy = support.import_library("cupy", remedy)
        self._cupyx = support.import_library("cupyx", remedy)
        supply_namespace(self._cupy.ndarray, "cupy")
        runtime = self._cupy.cuda.runtime
        try:
            properties = runtime.getDeviceProperties(runtime.getDevice())
            # Creates the context, which is start-up and no part of a first call.
            runtime.deviceSynchronize()
            self._cupy.cuda.nvrtc.getVersion()
        except (RuntimeError, ImportError, OSError) as error:
            raise Unavailable(f"CuPy cannot start CUDA ({first_line(error)}); {remedy}") from error
        self._synchronize = runtime.deviceSynchronize
        try:
            cuda = support.cuda_version(self._cupy.cuda.get_local_runtime_version())
        except Exception:
            # Second best: the version that CuPy was built with, not the installed one.
            cuda = support.cuda_version(runtime.runtimeGetVersion())
        versions = {"cupy": self._cupy.__version__, "cuda": cuda}
        name = properties["name"].decode()
        return Description(name, versions, cache_bytes=properties["l2CacheSize"])

    def costly_versions(self) -> dict[str, str]:
        """Return the version of cuBLAS, which creates its handle."""
        cuda = self._cupy.cuda
        return {"cublas": support.cublas_version(cuda.cublas.getVersion(cuda.get_cublas_handle()))}

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return a tuned CUDA kernel, CuPy's own version, or the function rebound to CuPy."""
        from .kernels import OVERRIDES
        from .tuned import BUILDERS

        if kernel in BUILDERS:
            return BUILDERS[kernel](dtype)
        if kernel in OVERRIDES:
            return OVERRIDES[kernel]
        return self._rebound(function, random=self._draws_once)

    def compile_with_draws(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Rebind a function that draws to CuPy and its generators."""
        random = self._random
        return self._rebound(function, random=random.counterpart, eagerly=random.from_numpy)

    def _make_random(self) -> Any:
        from .random import CupyRandom

        return CupyRandom()

    def _rebound(self, function: Function, **hooks: Any) -> Function:
        scipy = partial(import_module, "cupyx.scipy")
        return rebind(function, self._cupy, upload=self.upload, scipy=scipy, **hooks)

    def sparse_matrix(self, matrix: Any) -> Any:
        """Return a matrix of `cupyx.scipy.sparse` that shares the given arrays."""
        return matrix.built_with(import_module("cupyx.scipy.sparse"))

    def offers(self, precision: str) -> bool:
        """Tell whether the GPU is new enough for TF32 and bfloat16 products."""
        return (
            int(self._cupy.cuda.Device().compute_capability) >= 10 * support.REDUCED_PRECISION_FROM
        )

    def explain(self, error: Exception) -> Unsupported | None:
        """Explain an error from mixing CuPy's arrays with NumPy's, or from a missing attribute."""
        if "Implicit conversion to a NumPy array" in str(error):
            cause = "this hands a CuPy array to code that arraybench cannot convert to CuPy"
            return Unsupported(cause, "write it with NumPy's functions, on whole arrays")
        if "numpy.ndarray" in str(error):
            cause = "this uses a NumPy array that arraybench could not move to the GPU"
            return Unsupported(cause, "pass that array in as an argument")
        return support.missing_attribute(error, "CuPy")

    def upload(self, array: NDArray[Any]) -> Any:
        """Copy an array to the GPU with `cupy.asarray`."""
        return self._cupy.asarray(array)

    def upload_strided(self, array: NDArray[Any]) -> Any:
        """Copy the memory under an array to the GPU, and view it with the array's strides."""
        memory, first, _ = underlying(array)
        as_strided = self._cupy.lib.stride_tricks.as_strided
        return as_strided(self.upload(memory)[first:], array.shape, array.strides)

    def wait(self, outputs: Any) -> None:
        """Wait until the GPU has finished all its work."""
        self._synchronize()

    def download(self, array: Any) -> NDArray[Any]:
        """Copy an array to the host with `cupy.asnumpy`."""
        host: NDArray[Any] = self._cupy.asnumpy(array)
        return host

    def device_of(self, array: Any) -> str:
        """Return "gpu" for a CuPy array, and "cpu" for anything else."""
        return "gpu" if isinstance(array, self._cupy.ndarray) else "cpu"

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and count the values that it downloads through `ndarray.get`."""
        # asnumpy and tolist go through get.
        with support.downloads_through(self._cupy.ndarray, "get") as sizes:
            function(*arguments)
        return sum(sizes)

    def allocated_by(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and return the peak bytes that it takes from CuPy's memory pool."""
        from .memory import PeakHook

        with PeakHook() as hook:
            self.wait(function(*arguments))
        return int(hook.peak)

    def pinned_like(self, array: NDArray[Any]) -> NDArray[Any]:
        """Allocate a page-locked array with `cupyx.empty_pinned`."""
        buffer: NDArray[Any] = self._cupyx.empty_pinned(array.shape, array.dtype)
        return buffer

    def download_into(self, array: Any, buffer: NDArray[Any]) -> None:
        """Copy an array into a page-locked buffer with `ndarray.get`."""
        array.get(out=buffer)

    def is_out_of_memory(self, error: Exception) -> bool:
        """Tell whether CuPy's pool, page-locked memory or cuBLAS ran out of memory."""
        # Page-locked memory and cuBLAS report it as errors of their own.
        names = ("cudaErrorMemoryAllocation", "CUBLAS_STATUS_ALLOC_FAILED")
        return super().is_out_of_memory(error) or any(name in str(error) for name in names)
