"""JAX: kernels compiled with `jit`, or on request without it, on the CPU or the GPU."""

import os
import re
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from arraybench.adapter.base import Backend, Description, Function, Unavailable, Unsupported
from arraybench.adapter.precompile import CompilesEachShape
from arraybench.adapter.rebind import rebind
from arraybench.adapter.user_code import has_a_loop
from arraybench.kernels.model import is_array

from ..support import (
    REDUCED_PRECISION_FROM,
    cublas_version,
    cuda_version,
    downloads_through,
    gpu_remedy,
    import_library,
    summary,
)
from .errors import explain

# Left alone, JAX turns float64 into float32, and float32 matmul into TF32 on a GPU.
_PRECISION = {"jax_enable_x64": True, "jax_default_matmul_precision": "highest"}


class JaxBackend(Backend):
    asynchronous = True
    uploads_arguments = True
    immutable_arrays = True

    def __init__(self) -> None:
        self._compiled: dict[tuple[Function, tuple[int, ...]], Function] = {}

    def environment(self, cache: Path) -> dict[str, str]:
        return {
            "JAX_COMPILATION_CACHE_DIR": str(cache),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        }

    def open(self) -> Description:
        self._jax = import_library("jax", "run `pip install jax`")
        for option, value in _PRECISION.items():
            self._jax.config.update(option, value)
        device = self._find_device()
        # JAX has imported it already, whereas package metadata would be read from disk.
        jaxlib = import_module("jaxlib.version")
        return Description(
            device.device_kind,
            {"jax": self._jax.__version__, "jaxlib": jaxlib.__version__},
            {option: str(value) for option, value in _PRECISION.items()},
        )

    def _find_device(self) -> Any:
        return self._jax.devices(self.device)[0]

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        return self.compile_with_constants(kernel, function, dtype, ())

    def compile_with_constants(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        # Kernels with one spelling share a compilation, so they must be seen to be one function.
        source = self._spelling(kernel, function)
        if (source, constants) not in self._compiled:
            scipy = partial(import_module, "jax.scipy")
            rebound = rebind(source, self._jax.numpy, upload=self._constant, scipy=scipy)
            self._compiled[source, constants] = self._jit(rebound, constants)
        return self._compiled[source, constants]

    def _spelling(self, kernel: str, function: Function) -> Function:
        from .kernels import SPELLINGS

        return SPELLINGS.get(kernel, function)

    def _constant(self, array: NDArray[Any]) -> Any:
        """It may be met while a function is traced, and must outlast that trace."""
        with self._jax.ensure_compile_time_eval():
            return self.upload(array)

    def _jit(self, function: Function, constants: tuple[int, ...]) -> Function:
        jitted: Function = self._jax.jit(function, static_argnums=constants)
        return jitted

    def explain(self, error: Exception) -> Unsupported | None:
        return explain(error)

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        if not has_a_loop(self._spelling(kernel, function)):
            return None
        return "jit unrolls the kernel's Python loop: write it with lax.fori_loop or lax.scan"

    def upload(self, array: NDArray[Any]) -> Any:
        # Naming the device would make these arrays and NumPy's compile separately.
        return self._jax.device_put(array)

    def wait(self, outputs: Any) -> None:
        # The method is quicker than jax.block_until_ready, which walks a tree.
        if isinstance(outputs, self._jax.Array):
            outputs.block_until_ready()
        else:
            self._jax.block_until_ready(outputs)

    def device_of(self, array: Any) -> str:
        if not isinstance(array, self._jax.Array):
            return "cpu"
        return str(next(iter(array.devices())).platform)

    def allocated_by(self, function: Any, arguments: tuple[Any, ...]) -> int | None:
        """XLA lays out every buffer when it compiles. Without `jit` there is no such account."""
        if not hasattr(function, "lower"):
            return None
        layout = function.lower(*arguments).compile().memory_analysis()
        return layout and int(layout.temp_size_in_bytes + layout.output_size_in_bytes)

    def is_out_of_memory(self, error: Exception) -> bool:
        return super().is_out_of_memory(error) or "RESOURCE_EXHAUSTED" in str(error)


class OnCpu(JaxBackend):
    def environment(self, cache: Path) -> dict[str, str]:
        # Otherwise a CUDA build starts the GPU too, and takes most of its memory.
        return {**super().environment(cache), "JAX_PLATFORMS": "cpu"}

    def offers(self, precision: str) -> bool:
        return precision == "bfloat16"


class OnGpu(JaxBackend):
    device = "gpu"
    # No "pinned": JAX has no page-locked buffer that NumPy code can refill.
    modes: ClassVar[tuple[str, ...]] = ("resident", "roundtrip")

    def environment(self, cache: Path) -> dict[str, str]:
        return {**super().environment(cache), "CUDA_CACHE_PATH": str(cache / "driver")}

    def costly_versions(self) -> dict[str, str]:
        # JAX has no public way to these.
        linked: Any = import_library("jax._src.lib", "run `pip install jax`").cuda_versions
        return {
            "cuda": cuda_version(linked.cuda_runtime_get_version()),
            "cublas": cublas_version(linked.cublas_get_version()),
        }

    def offers(self, precision: str) -> bool:
        capability = getattr(self._find_device(), "compute_capability", "0")
        return float(capability) >= REDUCED_PRECISION_FROM

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        arrays = [each for each in arguments if isinstance(each, self._jax.Array)]
        kind = type(self.upload(np.zeros(1)))
        with downloads_through(kind, "__array__", "tolist") as sizes:
            self.wait(function(*arguments))
        # A callback gets its arguments by another way. Only what can be traced can have one.
        with suppress(Exception):
            traced = self._jax.make_jaxpr(lambda: function(*arguments))()
            if re.search(r"\b(pure|io)_callback\b", str(traced)):
                sizes += [array.size for array in arrays]
        return sum(sizes)

    def _find_device(self) -> Any:
        if os.environ.get("JAX_PLATFORMS", "").startswith("cpu"):
            raise Unavailable("JAX_PLATFORMS keeps JAX off the GPU; unset it")
        try:
            return super()._find_device()
        except RuntimeError as error:
            cpu_only = "Unknown backend" in str(error)
            cause = "JAX has only its CPU platform" if cpu_only else summary(error)
            raise Unavailable(f"{cause}; {gpu_remedy()}") from error


class _Jitted(JaxBackend, CompilesEachShape):
    sharing_variables: ClassVar[dict[str, str]] = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

    def precompile(self, function: Any, arguments: tuple[Any, ...]) -> None:
        described = (
            self._jax.ShapeDtypeStruct(each.shape, each.dtype) if is_array(each) else each
            for each in arguments
        )
        function.lower(*described).compile()


class _Eager(JaxBackend):
    """Each operation is dispatched by itself, and a loop stays a Python loop."""

    uploads_arguments = False

    def _spelling(self, kernel: str, function: Function) -> Function:
        from .kernels import EAGER_SPELLINGS

        return EAGER_SPELLINGS.get(kernel, function)

    def _jit(self, function: Function, constants: tuple[int, ...]) -> Function:
        return function

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        return None


class JaxCpuBackend(_Jitted, OnCpu):
    pass


class JaxGpuBackend(_Jitted, OnGpu):
    pass


class JaxCpuEagerBackend(_Eager, OnCpu):
    pass


class JaxGpuEagerBackend(_Eager, OnGpu):
    pass
