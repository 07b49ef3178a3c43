"""CuPy's tuned forms: the launches of the kernels in `cuda/`. Each is built for one dtype."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any

import cupy
import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels import black_scholes, stencil, triad

_C_TYPES = {"float32": "float", "float64": "double"}
_WIDEST_LOAD = 16
_DOT_THREADS = 512
# Two 16-byte loads of each vector per thread before another block is worth adding.
_DOT_BYTES_PER_BLOCK = _DOT_THREADS * 32
_THREADS = 256
_STENCIL_ROWS = 2
_PAIRWISE_SIDE, _PAIRWISE_EACH = 16, 4


def _raw_kernel(name: str, dtype: str, **macros: float) -> Any:
    parts = ["wide.cuh"] * ("LANES" in macros) + [f"{name}.cu"]
    source = "\n".join((files(__package__) / "cuda" / part).read_text("utf-8") for part in parts)
    options = (f"-D{macro}=({value!r})" for macro, value in macros.items())
    return cupy.RawKernel(source, name, options=(f"-DREAL={_C_TYPES[dtype]}", *options))


def _by_lanes(name: str, dtype: str, plain: ModuleType, **macros: float) -> Callable[[int], Any]:
    """Return a builder of the kernel for each load width, with the plain kernel's constants."""
    constants = {key: value for key, value in vars(plain).items() if type(value) is float}
    return cache(lambda lanes: _raw_kernel(name, dtype, LANES=lanes, **constants, **macros))


def _lanes(length: int, *arrays: Any) -> int:
    """Return the values in one load: 16 bytes' worth if all rows of `length` are aligned, or 1."""
    itemsize, bits = arrays[0].itemsize, 0
    for array in arrays:
        bits |= array.data.ptr
    return 1 if (bits | length * itemsize) % _WIDEST_LOAD else int(_WIDEST_LOAD // itemsize)


def _blocks(count: int, each: int) -> int:
    return -(-count // each)


def _elementwise(name: str, dtype: str, plain: ModuleType, outputs: int) -> Function:
    kernel = _by_lanes(name, dtype, plain)

    def tuned(*given: Any) -> Any:
        inputs = list(map(cupy.ascontiguousarray, given))
        shape, size = inputs[0].shape, inputs[0].size
        if any(each.shape != shape for each in inputs):
            raise ValueError("the vectors must have the same length")
        results = [cupy.ndarray(shape, dtype) for _ in range(outputs)]
        lanes = _lanes(size, *inputs)
        wides = size // lanes
        kernel(lanes)((_blocks(wides, _THREADS),), (_THREADS,), (*inputs, *results, wides))
        return results[0] if outputs == 1 else tuple(results)

    return tuned


def build_dot(dtype: str) -> Function:
    """Build a dot product in one launch. Calls share scratch memory, so they need one stream."""
    kernel = _raw_kernel("dot", dtype, THREADS=_DOT_THREADS)
    # Launch only as many blocks as run at once: a second wave would leave most of the GPU idle.
    occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
    multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
    most_blocks = multiprocessors * occupancy(kernel.kernel.ptr, _DOT_THREADS, 0)
    partial_sums = cupy.empty(most_blocks, np.float64)
    finished_blocks = cupy.zeros(1, np.uint32)
    result_type = np.dtype(dtype)

    def tuned(a: Any, b: Any) -> Any:
        if a.size != b.size:
            raise ValueError("the vectors must have the same length")
        a, b = cupy.ascontiguousarray(a), cupy.ascontiguousarray(b)
        result = cupy.ndarray((), result_type)
        blocks = min(a.nbytes // _DOT_BYTES_PER_BLOCK + 1, most_blocks)
        kernel((blocks,), (_DOT_THREADS,), (a, b, a.size, partial_sums, finished_blocks, result))
        return result

    return tuned


def build_stencil(dtype: str) -> Function:
    """Build a stencil that makes one launch for each step, alternating between two buffers."""
    by_lanes = _by_lanes("stencil", dtype, stencil, ROWS=_STENCIL_ROWS)

    def tuned(start: Any, steps: int) -> Any:
        before = cupy.ascontiguousarray(start)
        height, width = before.shape
        lanes = _lanes(width, before)
        kernel, wides = by_lanes(lanes), width // lanes
        grid = _blocks(height, _STENCIL_ROWS), _blocks(wides, _THREADS)
        plates = [cupy.ndarray(before.shape, dtype) for _ in range(min(steps, 2))]
        for step in range(steps):
            after = plates[step % 2]
            kernel(grid, (_THREADS,), (before, after, height, wides))
            before = after
        return before if steps else before.copy()

    return tuned


def build_softmax(dtype: str) -> Function:
    """Build a softmax that makes one launch, with a block of threads for each row."""

    @cache
    def kernel(width: int, lanes: int) -> Any:
        return _raw_kernel("softmax", dtype, LANES=lanes, WIDES=width // lanes, THREADS=_THREADS)

    def tuned(x: Any) -> Any:
        x = cupy.ascontiguousarray(x)
        (rows, width), result = x.shape, cupy.ndarray(x.shape, dtype)
        kernel(width, _lanes(width, x))((rows,), (_THREADS,), (x, result))
        return result

    return tuned


def build_pairwise(dtype: str) -> Function:
    """Build pairwise distances in one launch, with a block of threads for each tile."""
    side, each = _PAIRWISE_SIDE, _PAIRWISE_EACH

    @cache
    def kernel(dimensions: int) -> Any:
        return _raw_kernel("pairwise", dtype, DIMENSIONS=dimensions, SIDE=side, EACH=each)

    def tuned(x: Any) -> Any:
        n, dimensions = x.shape
        distances, tiles = cupy.ndarray((n, n), dtype), _blocks(n, side * each)
        kernel(dimensions)((tiles, tiles), (side, side), (cupy.ascontiguousarray(x), distances, n))
        return distances

    return tuned


BUILDERS: dict[str, Callable[[str], Function]] = {
    "tuned": build_dot,
    "triad_tuned": lambda dtype: _elementwise("triad", dtype, triad, outputs=1),
    "black_scholes_tuned": lambda dtype: _elementwise("black_scholes", dtype, black_scholes, 2),
    "stencil_tuned": build_stencil,
    "softmax_tuned": build_softmax,
    "pairwise_tuned": build_pairwise,
}
