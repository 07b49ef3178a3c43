"""CuPy's tuned forms: the launches of the kernels in `cuda/`. Each is built for one dtype."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any, NamedTuple

import cupy
import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels import attention, black_scholes, histogram, stencil, triad

from ..support import LENGTHS_DIFFER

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

# Takes the number of blocks, and then the kernel's arguments: addresses and 64-bit integers.
_Launch = Callable[..., None]


class StencilTile(NamedTuple):
    """The part of a plate that a block of threads works on. `cuda/stencil.cu` explains it."""

    # The values of one thread.
    rows: int = 8
    columns: int = 4
    warps: int = 8
    # The overlap with each neighbour, and so the most steps in one launch.
    halo: int = 8


_STENCIL_TILE = StencilTile()
_contiguous, _ndarray = cupy.ascontiguousarray, cupy.ndarray


def _raw_kernel(name: str, dtype: str, **macros: float) -> Any:
    """Compile a kernel for the current GPU, which spares each launch the look-up of its device."""
    parts = ["wide.cuh"] * ("LANES" in macros) + [f"{name}.cu"]
    source = "\n".join((files(__package__) / "cuda" / part).read_text("utf-8") for part in parts)
    options = (f"-D{macro}=({value!r})" for macro, value in macros.items())
    return cupy.RawKernel(source, name, options=(f"-DREAL={_C_TYPES[dtype]}", *options)).kernel


def _launch(name: str, dtype: str, threads: int = _THREADS, **macros: float) -> _Launch:
    kernel = _raw_kernel(name, dtype, **macros, THREADS=threads)
    return lambda blocks, *arguments: kernel((blocks,), (threads,), arguments)


def _by_lanes(
    name: str, dtype: str, plain: ModuleType, threads: int = _THREADS, **macros: float
) -> Callable[[int], _Launch]:
    """Return a builder of the kernel for each load width, with the plain kernel's constants."""
    constants = {key: value for key, value in vars(plain).items() if type(value) is float}
    return cache(lambda lanes: _launch(name, dtype, threads, LANES=lanes, **constants, **macros))


def _lanes(itemsize: int, length: int, addresses: int) -> int:
    """Return the values in one load: 16 bytes' worth if all rows of `length` are aligned, or 1.

    `addresses` has the bits of every array's address.
    """
    return 1 if (addresses | length * itemsize) % _WIDEST_LOAD else _WIDEST_LOAD // itemsize


def _blocks(count: int, each: int) -> int:
    return -(-count // each)


def build_triad(dtype: str) -> Function:
    """Build a triad in one launch."""
    launch = _by_lanes("triad", dtype, triad)

    def tuned(b: Any, c: Any) -> Any:
        b, c, shape, size = _contiguous(b), _contiguous(c), b.shape, b.size
        if c.shape != shape:
            raise ValueError(LENGTHS_DIFFER)
        a, first, second = _ndarray(shape, dtype), b.data.ptr, c.data.ptr
        wides = size // (lanes := _lanes(b.itemsize, size, first | second))
        launch(lanes)(_blocks(wides, _THREADS), first, second, a.data.ptr, wides)
        return a

    return tuned


def build_black_scholes(dtype: str) -> Function:
    """Build both prices in one launch."""
    launch = _by_lanes("black_scholes", dtype, black_scholes)

    def tuned(*given: Any) -> Any:
        spot, strike, years = map(_contiguous, given)
        if not (shape := spot.shape) == strike.shape == years.shape:
            raise ValueError(LENGTHS_DIFFER)
        call, put = _ndarray(shape, dtype), _ndarray(shape, dtype)
        x, y, z = spot.data.ptr, strike.data.ptr, years.data.ptr
        wides = spot.size // (lanes := _lanes(spot.itemsize, spot.size, x | y | z))
        launch(lanes)(_blocks(wides, _THREADS), x, y, z, call.data.ptr, put.data.ptr, wides)
        return call, put

    return tuned


def build_dot(dtype: str) -> Function:
    """Build a dot product in one launch. Calls share scratch memory, so they need one stream."""
    kernel = _raw_kernel("dot", dtype, THREADS=_DOT_THREADS)
    # Launch only as many blocks as run at once: a second wave would leave most of the GPU idle.
    occupancy = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
    multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
    most_blocks = multiprocessors * occupancy(kernel.ptr, _DOT_THREADS, 0)
    sums, finished = cupy.empty(most_blocks, np.float64).data, cupy.zeros(1, np.uint32).data

    def tuned(a: Any, b: Any) -> Any:
        if a.size != b.size:
            raise ValueError(LENGTHS_DIFFER)
        a, b, result = _contiguous(a), _contiguous(b), _ndarray((), dtype)
        blocks = min(a.nbytes // _DOT_BYTES_PER_BLOCK + 1, most_blocks)
        arguments = a.data.ptr, b.data.ptr, a.size, sums.ptr, finished.ptr, result.data.ptr
        kernel((blocks,), (_DOT_THREADS,), arguments)
        return result

    return tuned


def build_stencil(dtype: str, tile: StencilTile = _STENCIL_TILE) -> Function:
    """Build a stencil that makes several steps in each launch, alternating between two buffers."""
    macros = {name.upper(): value for name, value in tile._asdict().items()}
    by_lanes = _by_lanes("stencil", dtype, stencil, _WARP * tile.warps, **macros)
    stored_height = tile.warps * tile.rows - 2 * tile.halo
    stored_width = _WARP * tile.columns - 2 * tile.halo

    def tuned(start: Any, steps: int) -> Any:
        before = _contiguous(start)
        height, width = before.shape
        launch = by_lanes(_lanes(before.itemsize, width, before.data.ptr))
        across, launches = _blocks(width, stored_width), _blocks(steps, tile.halo)
        blocks = across * _blocks(height, stored_height)
        plates = [_ndarray(before.shape, dtype) for _ in range(min(launches, 2))]
        for number in range(launches):
            after, steps_now = plates[number % 2], min(tile.halo, steps - number * tile.halo)
            launch(blocks, before.data.ptr, after.data.ptr, height, width, across, steps_now)
            before = after
        return before if plates else before.copy()

    return tuned


def _softmax_into(dtype: str) -> Callable[[Any, Any], None]:
    """Build a softmax of contiguous rows, with a block of threads for each. It may be in place."""
    launch = cache(lambda lanes, share: _launch("softmax", dtype, LANES=lanes, SHARE=share))

    def into(x: Any, result: Any) -> None:
        rows, width = x.shape
        wides = width // (lanes := _lanes(x.itemsize, width, x.data.ptr))
        launch(lanes, _blocks(wides, _THREADS))(rows, x.data.ptr, result.data.ptr, wides)

    return into


def build_softmax(dtype: str) -> Function:
    """Build a softmax in one launch."""
    into = _softmax_into(dtype)

    def tuned(x: Any) -> Any:
        into(_contiguous(x), result := _ndarray(x.shape, dtype))
        return result

    return tuned


@cache
def _on_the_host(factor: float, dtype: str) -> Any:
    """Return a factor for cuBLAS, which takes its address. The cache keeps that valid."""
    return np.array(factor, dtype)


def build_attention(dtype: str) -> Function:
    """Build attention from two calls of cuBLAS, the first of which scales, around that softmax."""
    softmax_into, blas = _softmax_into(dtype), cupy.cuda.cublas
    gemm, handle = blas.sgemm if dtype == "float32" else blas.dgemm, cupy.cuda.get_cublas_handle()
    scale, one, zero = (_on_the_host(each, dtype).ctypes.data for each in (attention.SCALE, 1, 0))
    as_is, turned = blas.CUBLAS_OP_N, blas.CUBLAS_OP_T

    # cuBLAS reads columns first, so each product is written as its transpose.
    def tuned(*given: Any) -> Any:
        queries, keys, values = map(_contiguous, given)
        (m, width), (n, depth) = queries.shape, values.shape
        if keys.shape != (n, width):
            raise ValueError("the keys must have the same length as the queries and the values")
        scores, result = _ndarray((m, n), dtype), _ndarray((m, depth), dtype)
        q, k, v, s = queries.data.ptr, keys.data.ptr, values.data.ptr, scores.data.ptr
        gemm(handle, turned, as_is, n, m, width, scale, k, width, q, width, zero, s, n)
        softmax_into(scores, scores)
        gemm(handle, as_is, as_is, depth, m, n, one, v, depth, s, n, zero, result.data.ptr, depth)
        return result

    return tuned


def build_pairwise(dtype: str) -> Function:
    """Build pairwise distances in one launch, with a block of threads for each tile."""
    side, each = _PAIRWISE_SIDE, _PAIRWISE_EACH

    @cache
    def launch(dimensions: int) -> _Launch:
        return _launch("pairwise", dtype, side**2, DIMENSIONS=dimensions, SIDE=side, EACH=each)

    def tuned(x: Any) -> Any:
        x, (n, dimensions) = _contiguous(x), x.shape
        distances, tiles = _ndarray((n, n), dtype), _blocks(n, side * each)
        launch(dimensions)(tiles * tiles, x.data.ptr, distances.data.ptr, n, tiles)
        return distances

    return tuned


def build_histogram(dtype: str) -> Function:
    """Build a histogram that makes one launch, in which each block counts its share apart."""
    launch = _launch("histogram", dtype, _HISTOGRAM_THREADS, BINS=histogram.BINS)
    most_blocks = 2 * cupy.cuda.Device().attributes["MultiProcessorCount"]

    def tuned(x: Any) -> Any:
        x, counts = _contiguous(x), cupy.zeros(histogram.BINS, np.int64)
        blocks = min(x.size // _HISTOGRAM_VALUES_PER_BLOCK + 1, most_blocks)
        launch(blocks, x.data.ptr, x.size, counts.data.ptr)
        return counts

    return tuned


BUILDERS: dict[str, Callable[[str], Function]] = {
    "tuned": build_dot,
    "triad_tuned": build_triad,
    "black_scholes_tuned": build_black_scholes,
    "stencil_tuned": build_stencil,
    "softmax_tuned": build_softmax,
    "attention_tuned": build_attention,
    "pairwise_tuned": build_pairwise,
    "histogram_tuned": build_histogram,
}
