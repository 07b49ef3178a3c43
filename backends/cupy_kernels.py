"""CuPy's own spellings of kernels, each built for one dtype."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import cupy
import numpy as np

from arraybench.adapter.base import Function

_THREADS = 512
# Two 16-byte loads of each vector per thread before another block is worth adding.
_BYTES_PER_BLOCK = _THREADS * 32
_C_TYPES = {"float32": "float", "float64": "double"}


def build_tuned(dtype: str) -> Function:
    """A dot product in one launch. Calls share scratch memory, so they need one stream."""
    source = (files(__package__) / "cupy_dot.cu").read_text(encoding="utf-8")
    kernel = cupy.RawKernel(
        source, "dot", options=(f"-DREAL={_C_TYPES[dtype]}", f"-DTHREADS={_THREADS}")
    )
    # As many blocks as run at once: a second wave would leave most of the card idle.
    occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
    multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
    most_blocks = multiprocessors * occupancy(kernel.kernel.ptr, _THREADS, 0)
    partial_sums = cupy.empty(most_blocks, np.float64)
    finished_blocks = cupy.zeros(1, np.uint32)
    result_type = np.dtype(dtype)

    def tuned(a: Any, b: Any) -> Any:
        if a.size != b.size:
            raise ValueError("the vectors must have the same length")
        a, b = cupy.ascontiguousarray(a), cupy.ascontiguousarray(b)
        result = cupy.ndarray((), result_type)
        blocks = min(a.nbytes // _BYTES_PER_BLOCK + 1, most_blocks)
        kernel((blocks,), (_THREADS,), (a, b, a.size, partial_sums, finished_blocks, result))
        return result

    return tuned


def copy(a: Any) -> Any:
    """The driver's copy, for the memory ceiling. An elementwise kernel falls short of it."""
    result = cupy.empty_like(a)
    result.data.copy_from_device_async(a.data, a.nbytes)
    return result


SPELLINGS: dict[str, Callable[[str], Function]] = {"tuned": build_tuned, "copy": lambda _: copy}
