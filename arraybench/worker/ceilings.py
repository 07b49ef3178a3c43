"""Measure a device's ceilings, inside a worker."""

import operator
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from arraybench.adapter.base import Backend
from arraybench.adapter.multi_device import MultiDevice
from arraybench.kernels.inputs import uniform, uniform_pair
from arraybench.kernels.matmul import MATRIX_PRODUCT, REDUCED, matmul
from arraybench.kernels.model import Array
from arraybench.modes import CPU, GPU, PINNED, RESIDENT, ROUNDTRIP
from arraybench.protocol import MeasureCeiling
from arraybench.results.model import Limit
from arraybench.system import threads
from arraybench.system.cpu import cache_bytes, visible_cores
from arraybench.worker.breakdown import steady_seconds
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.validation.reference import make_inputs

_LARGEST_ARRAY = 2**29
# Small arrays come from the host's cache and reuse its pages, and large ones hide the latency.
_TRANSFER_BYTES = (2**24, 2**27)
_PEER_BYTES = 2**28
_BATCH_S = 0.02
_BATCHES = 3
_MOST_QUEUED = 32


def measure_ceiling(backend: Backend, request: MeasureCeiling) -> float:
    """Measure one ceiling, in the unit of its `Limit`."""
    if backend.device == CPU:
        threads.wait_for_idle_threads()
    match request.limit:
        case Limit.LATENCY:
            return _latency(backend)
        case Limit.MEMORY:
            return _host_bandwidth() if backend.device == CPU else _device_bandwidth(backend)
        case Limit.MATMUL:
            return _matmul_rate(backend, request.dtype or "float32")
    return max(_transfer_rate(backend, request.limit, size) for size in _TRANSFER_BYTES)


def peer_rate(backend: Backend, source: int, target: int) -> float:
    """Measure the bytes a second of a copy between two of a backend's devices."""
    assert isinstance(backend, MultiDevice)
    placed = backend.copy_to(_values(_PEER_BYTES), source)
    return _PEER_BYTES / _best_seconds(lambda: backend.wait(backend.copy_to(placed, target)))


def add(a: Array, b: Array) -> Any:
    """Add two arrays, which for one value each is the smallest possible call."""
    return a + b


def copy(a: Array) -> Any:
    """Copy an array, which reads and writes each byte once."""
    return a.copy()


def _latency(backend: Backend) -> float:
    operands = Operands(backend, (np.ones(1, "float32"), np.ones(1, "float32")))
    function = backend.compile("add", add, "float32")
    return steady_seconds(make_call(backend, function, operands, RESIDENT))


def _host_bandwidth() -> float:
    """Measure it with NumPy in a thread for each core, whichever backends were selected."""
    cores = visible_cores()
    size = min(max(2 * (cache_bytes(cores) or _LARGEST_ARRAY), 2**28), _LARGEST_ARRAY)
    a, b = uniform_pair(size // 4, np.random.default_rng(0), "float32")
    with (
        threadpool_limits(1, "blas"),
        ThreadPoolExecutor(
            len(cores), initializer=threads.bind_this_thread, initargs=(list(cores),)
        ) as pool,
    ):

        def seconds(work: Callable[[Array, Array], Any], parts_each: int) -> float:
            parts = [np.array_split(array, parts_each * len(cores)) for array in (a, b)]
            return _best_seconds(lambda: list(pool.map(work, *parts)))

        # Small parts spare the wait for one slow core, and large ones let a copy bypass the cache.
        two_passes = min(seconds(np.dot, 8), seconds(np.dot, 1), seconds(np.copyto, 1))
        # Some processors read and write over separate links, and only a mix of the two fills both.
        return size * max(2 / two_passes, 3 / seconds(operator.iadd, 1))


def _device_bandwidth(backend: Backend) -> float:
    function, array = backend.compile("copy", copy, "float32"), _values(_LARGEST_ARRAY)
    (placed,) = Operands(backend, (array,)).placed(RESIDENT)
    return 2 * array.nbytes / _best_seconds(lambda: function(placed), backend)


def _matmul_rate(backend: Backend, dtype: str) -> float:
    # It is large enough to near the peak, and a default size, which JAX has compiled already.
    side = 4096 if backend.device == GPU else 2048 if len(visible_cores()) > 4 else 1024
    reduced = {each.computation.precision: each for each in REDUCED}.get(dtype)
    name, dtype = (reduced.name, reduced.computation.dtypes[0]) if reduced else ("matmul", dtype)
    a, b = Operands(backend, make_inputs(MATRIX_PRODUCT, dtype, side, seed=0)).placed(RESIDENT)
    function = backend.compile(name, matmul, dtype)
    seconds = _best_seconds(lambda: function(a, b), backend, bind=not backend.asynchronous)
    return MATRIX_PRODUCT.flops(side) / seconds


def _transfer_rate(backend: Backend, limit: Limit, size: int) -> float:
    operands = Operands(backend, (_values(size),))
    pinned = limit in (Limit.UPLOAD_PINNED, Limit.DOWNLOAD_PINNED)
    (host,) = operands.placed(PINNED if pinned else ROUNDTRIP)
    if limit in (Limit.UPLOAD, Limit.UPLOAD_PINNED):
        halves = np.split(host, 2)

        def upload() -> Any:
            # In two parts, like a kernel's arguments, which JAX sends side by side.
            backend.wait(parts := tuple(map(backend.upload, halves)))
            return parts[-1]

        return size / _best_seconds(upload, backend)

    (placed,) = operands.placed(RESIDENT)
    if pinned:
        return size / _best_seconds(lambda: backend.download_into(placed, host))
    # A new array each time, since JAX would serve an old one from its host copy.
    fresh = backend.compile("copy", copy, "float32")
    return size / _best_seconds(lambda: backend.download(fresh(placed)))


def _values(size: int) -> Array:
    return uniform(size // 4, np.random.default_rng(0), "float32", period=65_521)


def _best_seconds(
    step: Callable[[], Any], source: Backend | None = None, bind: bool = False
) -> float:
    """Return the least time of one step. A batch ends when output has come from `source`.

    So a ceiling does not rest on the adapter's `wait`, and can show that `wait` to be broken.
    """

    def batch(number: int) -> float:
        start = perf_counter()
        for _ in range(number - 1):
            step()
        output = step()
        if source is not None:
            source.download(output[:1])
        return (perf_counter() - start) / number

    before = threads.thread_times()
    batch(1)
    with threads.bound_to_cores(before) if bind else nullcontext():
        once = batch(1)
        number = min(max(1, round(_BATCH_S / once)), _MOST_QUEUED)
        return min(once, *(batch(number) for _ in range(_BATCHES - 1)))
