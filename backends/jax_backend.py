"""JAX: kernels compiled with `jit`, on the CPU or the GPU."""

import dis
import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from arraybench.adapter.base import Backend, Description, Function, Unavailable
from arraybench.adapter.rebind import rebind

from .support import cublas_version, cuda_version, gpu_remedy, import_library, summary

# Left alone, JAX turns float64 into float32, and float32 matmul into TF32 on a GPU.
_PRECISION = {"jax_enable_x64": True, "jax_default_matmul_precision": "highest"}


def _spelling(kernel: str, function: Function) -> Function:
    from .jax_kernels import SPELLINGS

    return SPELLINGS.get(kernel, function)


class _JaxBackend(Backend):
    asynchronous = True
    uploads_arguments = True
    immutable_arrays = True

    def __init__(self) -> None:
        self._jitted: dict[Function, Function] = {}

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
        return Description(
            device.device_kind,
            {"jax": self._jax.__version__, "jaxlib": self._jax.lib.__version__},
            {option: str(value) for option, value in _PRECISION.items()},
        )

    def _find_device(self) -> Any:
        return self._jax.devices(self.device)[0]

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        # Kernels with one spelling share a compilation, so they must be seen to be one function.
        source = _spelling(kernel, function)
        if source not in self._jitted:
            self._jitted[source] = self._jax.jit(rebind(source, self._jax.numpy))
        return self._jitted[source]

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        instructions = dis.get_instructions(_spelling(kernel, function))
        if not any("BACKWARD" in instruction.opname for instruction in instructions):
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

    def is_out_of_memory(self, error: Exception) -> bool:
        return super().is_out_of_memory(error) or "RESOURCE_EXHAUSTED" in str(error)


class JaxCpuBackend(_JaxBackend):
    def environment(self, cache: Path) -> dict[str, str]:
        # Otherwise a CUDA build starts the GPU too, and takes most of its memory.
        return {**super().environment(cache), "JAX_PLATFORMS": "cpu"}


class JaxGpuBackend(_JaxBackend):
    device = "gpu"
    # No "pinned": JAX has no page-locked buffer that NumPy code can refill.
    modes = ("resident", "roundtrip")

    def environment(self, cache: Path) -> dict[str, str]:
        return {**super().environment(cache), "CUDA_CACHE_PATH": str(cache / "driver")}

    def costly_versions(self) -> dict[str, str]:
        # JAX has no public way to these.
        linked: Any = import_library("jax._src.lib", "run `pip install jax`").cuda_versions
        return {
            "cuda": cuda_version(linked.cuda_runtime_get_version()),
            "cublas": cublas_version(linked.cublas_get_version()),
        }

    def _find_device(self) -> Any:
        if os.environ.get("JAX_PLATFORMS", "").startswith("cpu"):
            raise Unavailable("JAX_PLATFORMS keeps JAX off the GPU; unset it")
        try:
            return super()._find_device()
        except RuntimeError as error:
            cpu_only = "Unknown backend" in str(error)
            cause = "JAX has only its CPU platform" if cpu_only else summary(error)
            raise Unavailable(f"{cause}; {gpu_remedy()}") from error
