"""CuPy's tuned forms: the launches of the kernels in `cuda/`. Each is built for one dtype."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any, NamedTuple

import cupy
import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels import black_scholes, histogram, stencil, triad

_C_TYPES = {"float32": "float", "float64": "double"}
_WIDEST_LOAD = 16
_DOT_THREADS = 512
# Two 16-byte loads of each vector per thread before another block is worth adding.
_DOT_BYTES_PER_BLOCK = _DOT_THREADS * 32
_THREADS = 256
_WARP = 32
_PAIRWISE_SIDE, _PAIRWISE_EACH = 16, 4
# A block adds each of its counts to the result, which pays only if it has far more values.
_HISTOGRAM_THREADS, _HISTOGRAM_VALUES_PER_BLOCK = 1024, 16 * histogram.BINS


class StencilTile(NamedTuple):
    """The part of a plate that a block of threads works on. `cuda/stencil.cu` explains it."""

    # The values of one thread.
    rows: int = 8
    columns: int = 4
    warps: int = 8
    # The overlap with each neighbour, and so the most steps in one launch.
    halo: int = 8


_STENCIL_TILE = StencilTile()


def _raw_kernel(name: str, dtype: str, **macros: float) -> Any:
    """Compile a kernel for the current GPU, which spares each launch the look-up of its device."""
    parts = ["wide.cuh"] * ("LANES" in macros) + [f"{name}.cu"]
    source = "\n".join((files(__package__) / "cuda" / part).read_text("utf-8") for part in parts)
    options = (f"-D{macro}=({value!r})" for macro, value in macros.items())
    return cupy.RawKernel(source, name, options=(f"-DREAL={_C_TYPES[dtype]}", *options)).kernel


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
    kernel, result_type = _by_lanes(name, dtype, plain), np.dtype(dtype)

    # Plain loops are quicker than generators, and at small sizes this code is most of a call.
    def tuned(*given: Any) -> Any:
        arrays = list(map(cupy.ascontiguousarray, given))
        shape, size = arrays[0].shape, arrays[0].size
        for each in arrays[1:]:
            if each.shape != shape:
                raise ValueError("the vectors must have the same length")
        lanes = _lanes(size, *arrays)
        for _ in range(outputs):
            arrays.append(cupy.ndarray(shape, result_type))
        wides = size // lanes
        kernel(lanes)((_blocks(wides, _THREADS),), (_THREADS,), (*arrays, wides))
        return arrays[-1] if outputs == 1 else tuple(arrays[-outputs:])

    return tuned


def build_dot(dtype: str) -> Function:
    """Build a dot product in one launch. Calls share scratch memory, so they need one stream."""
    kernel = _raw_kernel("dot", dtype, THREADS=_DOT_THREADS)
    # Launch only as many blocks as run at once: a second wave would leave most of the GPU idle.
    occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
    multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
    most_blocks = multiprocessors * occupancy(kernel.ptr, _DOT_THREADS, 0)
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


def build_stencil(dtype: str, tile: StencilTile = _STENCIL_TILE) -> Function:
    """Build a stencil that makes several steps in each launch, alternating between two buffers."""
    macros = {name.upper(): value for name, value in tile._asdict().items()}
    by_lanes, threads = _by_lanes("stencil", dtype, stencil, **macros), (_WARP * tile.warps,)
    stored_height = tile.warps * tile.rows - 2 * tile.halo
    stored_width = _WARP * tile.columns - 2 * tile.halo

    def tuned(start: Any, steps: int) -> Any:
        before = cupy.ascontiguousarray(start)
        height, width = before.shape
        kernel, across = by_lanes(_lanes(width, before)), _blocks(width, stored_width)
        grid, launches = (across * _blocks(height, stored_height),), _blocks(steps, tile.halo)
        plates = [cupy.ndarray(before.shape, dtype) for _ in range(min(launches, 2))]
        for launch in range(launches):
            after, steps_now = plates[launch % 2], min(tile.halo, steps - launch * tile.halo)
            kernel(grid, threads, (before, after, height, width, across, steps_now))
            before = after
        return before if plates else before.copy()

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


def build_histogram(dtype: str) -> Function:
    """Build a histogram that makes one launch, in which each block counts its share apart."""
    kernel = _raw_kernel("histogram", dtype, BINS=histogram.BINS, THREADS=_HISTOGRAM_THREADS)
    most_blocks = 2 * cupy.cuda.Device().attributes["MultiProcessorCount"]

    def tuned(x: Any) -> Any:
        x, counts = cupy.ascontiguousarray(x), cupy.zeros(histogram.BINS, np.int64)
        blocks = min(x.size // _HISTOGRAM_VALUES_PER_BLOCK + 1, most_blocks)
        kernel((blocks,), (_HISTOGRAM_THREADS,), (x, x.size, counts))
        return counts

    return tuned


BUILDERS: dict[str, Callable[[str], Function]] = {
    "tuned": build_dot,
    "triad_tuned": lambda dtype: _elementwise("triad", dtype, triad, outputs=1),
    "black_scholes_tuned": lambda dtype: _elementwise("black_scholes", dtype, black_scholes, 2),
    "stencil_tuned": build_stencil,
    "softmax_tuned": build_softmax,
    "pairwise_tuned": build_pairwise,
    "histogram_tuned": build_histogram,
}
