"""Compile the kernels in `cuda/`, and launch them."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import cupy

_C_TYPES = {"float32": "float", "float64": "double"}

# Takes the number of blocks, and then the kernel's arguments: addresses and 64-bit integers.
Launch = Callable[..., None]


def compile_kernel(name: str, dtype: str, threads: int, **macros: float) -> Any:
    """Compile a kernel for the current GPU, with `REAL`, `THREADS` and these macros defined."""
    parts = ["wide.cuh"] * ("LANES" in macros) + [f"{name}.cu"]
    source = "\n".join((files(__package__) / "cuda" / part).read_text("utf-8") for part in parts)
    options = (f"-D{macro}=({value!r})" for macro, value in {**macros, "THREADS": threads}.items())
    return cupy.RawKernel(source, name, options=(f"-DREAL={_C_TYPES[dtype]}", *options)).kernel


def launcher(kernel: Any, threads: int) -> Launch:
    """Return a function that launches a kernel on the current stream."""
    return lambda blocks, *arguments: kernel((blocks,), (threads,), arguments)
