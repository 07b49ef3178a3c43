"""CuPy's tuned dot product against the GPU's limits, and the timing loop against CuPy's own."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from arraybench.adapter.base import Backend
from arraybench.adapter.registry import load_backend
from arraybench.kernels.registry import KERNELS
from arraybench.units import seconds, significant
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.timing import Call
from arraybench.worker.validation.reference import make_inputs

from .common import Row, by_arraybench, interleaved

_LARGE = 10**8
# Large enough that the launch does not count, which makes this the hardest baseline.
_COPY_BYTES = 2**31
_CLOCK_POINTS = (
    *(("tuned", size) for size in (2**25, 2**26, _LARGE)),
    ("dot", 2**24),
    ("dot", 2**26),
    ("vectorized", 2**26),
    ("matmul", 2048),
    ("matmul", 4096),
)


def measure() -> Iterator[Row]:
    """Yield the targets for CuPy's tuned dot product, and for agreement with CuPy's profiler."""
    backend = load_backend("cupy")
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(backend.environment(Path(cache)))
        backend.open()
        yield from _tuned(backend)
        yield from _clock(backend)


def resident_call(backend: Backend, name: str, size: int) -> Call:
    """Prepare a call of a built-in kernel in float32, with its inputs already on the device."""
    kernel = KERNELS[name]
    operands = Operands(backend, make_inputs(kernel.computation, "float32", size, seed=0))
    function = backend.compile(name, kernel.function, "float32")
    return make_call(backend, function, operands, "resident")


def _tuned(backend: Backend) -> Iterator[Row]:
    import cupy
    from cupy import cublas

    tuned = resident_call(backend, "tuned", _LARGE)
    source, copy = cupy.ones(_COPY_BYTES, np.uint8), cupy.empty(_COPY_BYTES, np.uint8)
    calls = {
        "tuned": tuned,
        "cupy.dot": Call(cupy.dot, tuned.arguments, backend.wait),
        "sdot": Call(cublas.dot, tuned.arguments, backend.wait),
        "copy": Call(copy.data.copy_from_device, (source.data, _COPY_BYTES), backend.wait),
    }
    times = interleaved({name: partial(by_arraybench, call) for name, call in calls.items()})
    what, ours = f"CuPy tuned {_LARGE:,}", seconds(times["tuned"])
    rate, ceiling = 8 * _LARGE / times["tuned"] / 1e9, 2 * _COPY_BYTES / times["copy"] / 1e9
    rates = f"{significant(rate, 4)} GB/s", f"device copy {significant(ceiling, 4)} GB/s"
    yield Row(f"{what}, bandwidth", *rates, 100 * rate / ceiling, least=90, unit=" %")
    theirs, ratio = f"cupy.dot {seconds(times['cupy.dot'])}", times["cupy.dot"] / times["tuned"]
    yield Row(f"{what}, speed-up", ours, theirs, ratio, least=2)
    theirs, ratio = f"cuBLAS sdot {seconds(times['sdot'])}", times["tuned"] / times["sdot"]
    yield Row(f"{what}, time", ours, theirs, ratio, most=1.05)


def _clock(backend: Backend) -> Iterator[Row]:
    from cupyx.profiler import benchmark

    def by_cupy(call: Call) -> float:
        result = benchmark(call.function, call.arguments, n_repeat=30, n_warmup=3)
        return float(np.median(result.gpu_times))

    for name, size in _CLOCK_POINTS:
        call = resident_call(backend, name, size)
        times = interleaved({"ours": partial(by_arraybench, call), "cupy": partial(by_cupy, call)})
        if times["ours"] > 100e-6:
            ours, theirs = seconds(times["ours"]), f"cupyx.profiler {seconds(times['cupy'])}"
            ratio = times["ours"] / times["cupy"]
            yield Row(f"median, CuPy {name} {size:,}", ours, theirs, ratio, least=0.95, most=1.05)
