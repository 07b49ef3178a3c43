"""Compile the kernels in `cuda/`, and launch them as CUDA graphs.

At small sizes the launch is the whole call, and the driver replays a graph in half the time that it
takes to launch a kernel. A graph holds only addresses, and CuPy's memory pool makes them recur.
"""

from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files
from typing import Any

import cupy

_C_TYPES = {"float32": "float", "float64": "double"}
# Several times as many as a queue of calls needs.
_MOST_GRAPHS = 512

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
    stream = cupy.cuda.Stream(non_blocking=True)

    @lru_cache(_MOST_GRAPHS)
    def graph(blocks: int, *arguments: int) -> Any:
        stream.begin_capture()
        kernel((blocks,), (threads,), arguments, stream=stream)
        return stream.end_capture()

    return lambda *arguments: graph(*arguments).launch()
