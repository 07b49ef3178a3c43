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

from arraybench.adapter.base import (
    Description,
    Edit,
    Function,
    RemovedWork,
    Unavailable,
    Unsupported,
)
from arraybench.adapter.precompile import CompilesEachShape, TunesOnDevice
from arraybench.adapter.rebind import rebind
from arraybench.adapter.user_code import has_a_loop
from arraybench.errors import first_line
from arraybench.kernels.model import is_array
from arraybench.kernels.registry import KERNELS

from .. import support
from ..drawing import Drawing
from .errors import explain

# Left alone, JAX turns float64 into float32, and float32 matmul into TF32 on a GPU.
_PRECISION = {"jax_enable_x64": True, "jax_default_matmul_precision": "highest"}


class JaxBackend(Drawing):
    """The base of the JAX adapters, which run kernels on `jax.numpy` under `jit`."""

    asynchronous = True
    uploads_arguments = True
    immutable_arrays = True
    tuned_forms = ("softmax_tuned", "attention_tuned")

    def __init__(self) -> None:
        self._compiled: dict[tuple[Function, tuple[int, ...]], Function] = {}
        self._translators: dict[Function, tuple[Any, tuple[int, ...]]] = {}
        self._by_kernel: dict[str, Function] = {}

    def environment(self, cache: Path) -> dict[str, str]:
        """Put JAX's compile cache under `cache`, and have it store even quick compilations."""
        return {
            "JAX_COMPILATION_CACHE_DIR": str(cache),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            "SCIPY_ARRAY_API": "1",
        }

    def open(self) -> Description:
        """Import JAX, turn on float64 and full-precision products, and find the device."""
        self._jax = support.import_library("jax", "run `pip install jax`")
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
        """Compile a kernel that has no static arguments."""
        return self.compile_with_constants(kernel, function, dtype, ())

    def compile_with_constants(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Rebind a kernel to `jax.numpy` and wrap it in `jit`, with `constants` as static."""
        # Kernels with one source share a compilation, so return the same function for them.
        source = self._version_of(kernel, function)
        if (source, constants) not in self._compiled:
            eagerly = self._jax.ensure_compile_time_eval
            rebound = self._rebound(kernel, source, self._draws_once, eagerly)
            self._compiled[source, constants] = compiled = self._jit(rebound, constants)
            self._translators[compiled] = rebound, constants
        return self._compiled[source, constants]

    def compile_with_draws(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Compile a function that draws, with `jax.random` and a key as an added argument."""
        if not self.translates:
            raise Unsupported("JAX has no np.random", "draw with jax.random and a key")
        rebound = self._rebound(kernel, function, self._random.counterpart, self._random.for_caches)
        keyed: Function = self._random.with_key(rebound, constants, self._jit)
        self._translators[keyed] = rebound, constants
        return keyed

    def edits(self, function: Function, arguments: tuple[Any, ...]) -> list[Edit]:
        """List the lines that were translated when the function was traced for these shapes."""
        translator, constants = self._translators.get(function, (None, ()))
        # A number that is no constant is traced as an array.
        traced = (
            np.asarray(each) if position not in constants and np.isscalar(each) else each
            for position, each in enumerate(arguments)
        )
        return list(translator.edits(tuple(traced))) if hasattr(translator, "edits") else []

    def _make_random(self) -> Any:
        from .random import JaxRandom

        return JaxRandom()

    def _rebound(
        self, kernel: str, function: Function, random: Function, eagerly: Function
    ) -> Function:
        scipy = partial(import_module, "jax.scipy")
        library, upload = self._jax.numpy, self._constant
        return rebind(function, library, upload=upload, scipy=scipy, random=random, eagerly=eagerly)

    def _version_of(self, kernel: str, function: Function) -> Function:
        from .kernels import OVERRIDES

        return OVERRIDES.get(kernel, function)

    def _constant(self, array: NDArray[Any]) -> Any:
        """Upload a constant array eagerly, so that it outlasts any trace that is under way."""
        with self._jax.ensure_compile_time_eval():
            return self.upload(array)

    def _jit(self, function: Function, constants: tuple[int, ...]) -> Function:
        jitted: Function = self._jax.jit(function, static_argnums=constants)
        return jitted

    def explain(self, error: Exception) -> Unsupported | None:
        """Explain why JAX refused a function, if the error is a known one."""
        return explain(error)

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        """Advise `lax.fori_loop` or `lax.scan` if the kernel has a loop that `jit` would unroll."""
        may_unroll = getattr(self._by_kernel.get(kernel), "may_unroll", True)
        if not (may_unroll and has_a_loop(self._version_of(kernel, function))):
            return None
        return "jit unrolls the kernel's Python loop: write it with lax.fori_loop or lax.scan"

    def upload(self, array: NDArray[Any]) -> Any:
        """Copy an array to JAX's default device."""
        # Naming the device would make these arrays and NumPy's compile separately.
        return self._jax.device_put(array)

    def wait(self, outputs: Any) -> None:
        """Block until the outputs are ready."""
        # The method is quicker than jax.block_until_ready, which walks a tree.
        if isinstance(outputs, self._jax.Array):
            outputs.block_until_ready()
        else:
            self._jax.block_until_ready(outputs)

    def download_all(self, arrays: tuple[Any, ...]) -> list[NDArray[Any]]:
        """Start every copy before waiting for the first, as `jax.device_get` does."""
        for array in arrays:
            if isinstance(array, self._jax.Array):
                array.copy_to_host_async()
        return super().download_all(arrays)

    def device_of(self, array: Any) -> str:
        """Return the platform of a JAX array's device, and "cpu" for anything else."""
        if not isinstance(array, self._jax.Array):
            return "cpu"
        return str(next(iter(array.devices())).platform)

    def upload_strided(self, array: NDArray[Any]) -> None:
        """Return None, since JAX's arrays have no strides."""

    def removed_work(
        self,
        function: Function,
        arguments: tuple[Any, ...],
        written: Function,
        small: tuple[Any, ...],
    ) -> RemovedWork | None:
        """Look for unused and constant work in a function that is under `jit`."""
        from .removed_work import removed_work

        return removed_work(function, arguments, written) if hasattr(function, "trace") else None

    def allocated_by(self, function: Any, arguments: tuple[Any, ...]) -> int | None:
        """Return the bytes of XLA's temporary and output buffers, or None without `jit`."""
        if not hasattr(function, "lower"):
            return None
        layout = function.lower(*arguments).compile().memory_analysis()
        return layout and int(layout.temp_size_in_bytes + layout.output_size_in_bytes)

    def is_out_of_memory(self, error: Exception) -> bool:
        """Tell whether Python or XLA ran out of memory."""
        return super().is_out_of_memory(error) or "RESOURCE_EXHAUSTED" in str(error)


class OnCpu(JaxBackend):
    """The settings of JAX on the CPU."""

    def environment(self, cache: Path) -> dict[str, str]:
        """Restrict JAX to its CPU platform, as well as setting the cache."""
        # Otherwise a CUDA build starts the GPU too, and takes most of its memory.
        return {**super().environment(cache), "JAX_PLATFORMS": "cpu"}

    def offers(self, precision: str) -> bool:
        """Offer bfloat16 products, but not TF32, which only GPUs have."""
        return precision == "bfloat16"


class OnGpu(JaxBackend):
    """The settings of JAX on one NVIDIA GPU."""

    device = "gpu"
    # No "pinned": JAX has no page-locked buffer that NumPy code can refill.
    modes: ClassVar[tuple[str, ...]] = ("resident", "roundtrip")

    def environment(self, cache: Path) -> dict[str, str]:
        """Put the driver's compile cache under `cache`, as well as JAX's."""
        return {**super().environment(cache), "CUDA_CACHE_PATH": str(cache / "driver")}

    def costly_versions(self) -> dict[str, str]:
        """Return the versions of the CUDA runtime and cuBLAS that JAX has loaded."""
        # JAX has no public way to these.
        linked: Any = support.import_library("jax._src.lib", "run `pip install jax`").cuda_versions
        return {
            "cuda": support.cuda_version(linked.cuda_runtime_get_version()),
            "cublas": support.cublas_version(linked.cublas_get_version()),
        }

    def offers(self, precision: str) -> bool:
        """Tell whether the GPU is new enough for TF32 and bfloat16 products."""
        capability = getattr(self._find_device(), "compute_capability", "0")
        return float(capability) >= support.REDUCED_PRECISION_FROM

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Make one call, and count the values that it downloads or passes to a host callback."""
        arrays = [each for each in arguments if isinstance(each, self._jax.Array)]
        kind = type(self.upload(np.zeros(1)))
        with support.downloads_through(kind, "__array__", "tolist") as sizes:
            self.wait(function(*arguments))
        # A callback's arguments bypass those methods, so look for one in the traced function.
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
            cause = "JAX has only its CPU platform" if cpu_only else first_line(error)
            raise Unavailable(f"{cause}; {support.gpu_remedy()}") from error


class _Jitted(JaxBackend, CompilesEachShape):
    """JAX under `jit`, which can compile for a shape without making a call."""

    modules = ("jax",)
    sharing_variables: ClassVar[dict[str, str]] = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}

    def _rebound(
        self, kernel: str, function: Function, random: Function, eagerly: Function
    ) -> Function:
        as_it_is = super()._rebound(kernel, function, random, eagerly)
        if kernel in KERNELS or not self.translates:
            return as_it_is
        from .translation.translator import Translator

        self._by_kernel[kernel] = Translator(function, as_it_is, self._constant, random, eagerly)
        return self._by_kernel[kernel]

    def precompile(self, function: Any, arguments: tuple[Any, ...]) -> None:
        """Lower and compile the function for the arguments' shapes and dtypes."""
        described = (
            self._jax.ShapeDtypeStruct(each.shape, each.dtype) if is_array(each) else each
            for each in arguments
        )
        function.lower(*described).compile()


class _Eager(JaxBackend):
    """JAX without `jit`: each operation is dispatched by itself, and a loop stays a Python loop."""

    uploads_arguments = False

    def _version_of(self, kernel: str, function: Function) -> Function:
        from .kernels import EAGER_OVERRIDES

        return EAGER_OVERRIDES.get(kernel, function)

    def _jit(self, function: Function, constants: tuple[int, ...]) -> Function:
        return function

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        """Give no advice, since no loop is unrolled without `jit`."""
        return None


class JaxCpuBackend(_Jitted, OnCpu):
    """The adapter for JAX under `jit`, on the CPU."""


class JaxGpuBackend(_Jitted, OnGpu, TunesOnDevice):
    """The adapter for JAX under `jit`, on the GPU."""


class JaxCpuEagerBackend(_Eager, OnCpu):
    """The adapter for JAX without `jit`, on the CPU."""


class JaxGpuEagerBackend(_Eager, OnGpu):
    """The adapter for JAX without `jit`, on the GPU."""
