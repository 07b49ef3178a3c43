"""PyTorch with one switch: the NumPy function itself under `torch.compile`."""

import os
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar

import numpy as np

from arraybench.adapter.base import (
    Description,
    Edit,
    Function,
    RemovedWork,
    Unavailable,
)
from arraybench.adapter.precompile import CompilesEachShape
from arraybench.adapter.user_code import has_a_loop, without_compiler
from arraybench.kernels.model import on_arrays

from .adapter import TorchCpuBackend, TorchGpuBackend, _TorchBackend

_TURN_IT_OFF = ("TORCHDYNAMO_DISABLE", "TORCH_COMPILE_DISABLE")


class _Compiled(_TorchBackend, CompilesEachShape):
    """The base of the adapters that compile a whole function, once for each shape."""

    switch = "torch.compile"
    caveat = None
    promotion_advice = (
        "look for a constant or an array of that dtype, or for an FFT, which torch.compile "
        "computes in double precision"
    )
    tuned_forms = ()
    modules: ClassVar[tuple[str, ...]] = ("torch", "torch._dynamo", "torch._inductor.compile_fx")

    def __init__(self) -> None:
        super().__init__()
        self._functions: dict[tuple[Function, str], Function] = {}

    def environment(self, cache: Path) -> dict[str, str]:
        """Put Inductor's and Triton's caches under `cache`."""
        return {
            **super().environment(cache),
            "TORCHINDUCTOR_CACHE_DIR": str(cache / "inductor"),
            "TRITON_CACHE_DIR": str(cache / "triton"),
            # A pool of compiling processes would still be starting during the first timings.
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }

    def open(self) -> Description:
        """Open PyTorch as the eager adapter does, check that it can compile, and set that up."""
        for name in _TURN_IT_OFF:
            if os.environ.get(name) == "1":
                raise Unavailable(f"{name} turns torch.compile off; unset it")
        found = super().open()
        from .compiling import hooks, toolchain

        versions = found.versions | toolchain.check(self.device)
        settings = found.settings | toolchain.configure()
        hooks.install()
        return Description(found.device_name, versions, settings, found.cache_bytes)

    def compile(self, kernel: str, function: Function, dtype: str) -> Function:
        """Return the function under `torch.compile`, which compiles at the first call."""
        from .compiling.function import CompiledFunction

        if (function, dtype) not in self._functions:
            compiled = CompiledFunction(without_compiler(function), self._place, self.upload)
            compiled.may_edit = self.translates
            self._functions[function, dtype] = compiled
        return self._functions[function, dtype]

    def compile_with_draws(
        self, kernel: str, function: Function, dtype: str, constants: tuple[int, ...]
    ) -> Function:
        """Compile as any other function, since `torch.compile` replaces `np.random` itself."""
        return self.compile(kernel, function, dtype)

    def _make_random(self) -> Any:
        from .compiling.draws import DRAWS

        return DRAWS

    def precompile(self, function: Any, arguments: tuple[Any, ...]) -> None:
        """Compile for unfilled tensors like the arguments, and stop before the compiled code."""

        def unfilled(array: Any) -> Any:
            return self.upload(array.flat[:1]).new_empty(array.shape)

        function.precompile(*on_arrays(unfilled, arguments))
        self._torch.cuda.empty_cache()

    def set_up_compiler(self) -> float:
        """Compile two small functions. The first also imports, probes and builds a header."""
        array, seconds = self.upload(np.ones(64, "float32")), []
        for function in (lambda x: x + x, lambda x: x * x):
            start = perf_counter()
            self.wait(self.compile("set-up", function, "float32")(array))
            seconds.append(perf_counter() - start)
        return max(0.0, seconds[0] - seconds[1])

    def edits(self, function: Any, arguments: tuple[Any, ...]) -> list[Edit]:
        """List the lines whose arrays had to be put on the GPU."""
        return list(function.report(arguments).edits)

    def removed_work(
        self, function: Any, arguments: tuple[Any, ...], written: Function, small: tuple[Any, ...]
    ) -> RemovedWork | None:
        """Return what was found in the graph when it was compiled."""
        removed: RemovedWork | None = function.report(arguments).removed
        return removed

    def values_taken_out(self, function: Function, arguments: tuple[Any, ...]) -> int:
        """Return 0, since a function is refused if its graph has an array on the host."""
        return 0

    def compile_advice(self, kernel: str, function: Function) -> str | None:
        """Advise compiling only the body, if the function has a loop."""
        from .compiling.errors import UNROLLS, WITHOUT_THE_LOOP

        return f"{UNROLLS}: {WITHOUT_THE_LOOP}" if has_a_loop(function) else None

    def offers(self, precision: str) -> bool:
        """Offer no reduced precision: NumPy code has no way to ask `torch.compile` for one."""
        return False


class TorchCpuCompileBackend(_Compiled, TorchCpuBackend):
    """The adapter for `torch.compile` on the CPU."""

    switch_of = "torch-cpu"
    modules = (*_Compiled.modules, "torch.utils.cpp_extension")

    def environment(self, cache: Path) -> dict[str, str]:
        """Hide the GPUs as well, since the compiler of a CUDA build starts any that it sees."""
        return {**super().environment(cache), "CUDA_VISIBLE_DEVICES": ""}


class TorchGpuCompileBackend(_Compiled, TorchGpuBackend):
    """The adapter for `torch.compile` on one NVIDIA GPU."""

    switch_of = "torch-gpu"
    modules = (*_Compiled.modules, "triton")
