"""Compile the kernels in `cuda/`, and launch them with as little work on the host as CuPy allows.

At small sizes the launch is the whole call, and a `RawKernel` spends microseconds on its arguments.
"""

from collections.abc import Callable
from ctypes import addressof, c_int64
from importlib.resources import files
from struct import pack_into
from typing import Any

import cupy

_C_TYPES = {"float32": "float", "float64": "double"}
_MOST_ARGUMENTS = 8

# Takes the number of blocks, and then the kernel's arguments: addresses and 64-bit integers.
Launch = Callable[..., None]


def compile_kernel(name: str, dtype: str, threads: int, **macros: float) -> Any:
    """Compile a kernel for the current GPU, with `REAL`, `THREADS` and these macros defined."""
    parts = ["wide.cuh"] * ("LANES" in macros) + [f"{name}.cu"]
    source = "\n".join((files(__package__) / "cuda" / part).read_text("utf-8") for part in parts)
    options = (f"-D{macro}=({value!r})" for macro, value in {**macros, "THREADS": threads}.items())
    return cupy.RawKernel(source, name, options=(f"-DREAL={_C_TYPES[dtype]}", *options)).kernel


def launcher(kernel: Any, threads: int) -> Launch:
    """Return a function that launches a kernel on the current stream, from one host thread."""
    values = (c_int64 * _MOST_ARGUMENTS)()
    table = (c_int64 * _MOST_ARGUMENTS)(*(addressof(values) + 8 * i for i in range(len(values))))
    start, stream = cupy.cuda.driver.launchKernel, cupy.cuda.get_current_stream

    def launch(blocks: int, *arguments: int) -> None:
        pack_into("q" * len(arguments), values, 0, *arguments)
        start(kernel.ptr, blocks or 1, 1, 1, threads, 1, 1, 0, stream().ptr, addressof(table), 0)

    return launch
