"""The workloads' tuned forms against the switches, and on data far larger than any cache."""

import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from arraybench.adapter.base import Backend, Unavailable
from arraybench.adapter.registry import load_backend
from arraybench.kernels.registry import COMPUTATIONS, KERNELS
from arraybench.protocol import MeasureCeiling
from arraybench.results.model import Limit
from arraybench.system.cpu import usable_cores
from arraybench.system.threads import (
    WORKER_DEFAULTS,
    bound_to_cores,
    thread_times,
    wait_for_idle_threads,
)
from arraybench.units import bandwidth, seconds
from arraybench.user.nested import as_tuple
from arraybench.worker.calls import Operands, make_call
from arraybench.worker.ceilings import measure_ceiling
from arraybench.worker.timing import Call, sample, time_calls
from arraybench.worker.validation.reference import make_inputs
from arraybench.worker.validation.relative_error import relative_error
from arraybench.worker.validation.tolerances import STRICT

from . import tuned_against_switches
from .common import Row, by_arraybench, interleaved
from .released import RELEASED, released_tree

# Each moves 270 MB to 1.6 GB in float32. The CPU's stencil has few steps, to spare NumPy minutes.
_ON_GPU = {
    "triad": 2**27,
    "black_scholes": 2**26,
    "stencil": 12_288,
    "softmax": 2**17,
    "pairwise": 8192,
}
_ON_CPU = {
    "triad": 2**26,
    "black_scholes": 2**25,
    "stencil": 8192,
    "softmax": 2**16,
    "pairwise": 8192,
}
_CPU_STEPS = 4
_SHARES_OF_COPY = {"triad": 85, "softmax": 70}
_STENCIL_SIDES = (512, 12_288)
_DTYPES = ("float32", "float64")
# From 4,096 points, JAX 0.11 takes over two minutes to compile it with the autotuner on.
_STALLS_XLA = ("pairwise", "float64")
_NO_AUTOTUNER = "--xla_gpu_experimental_enable_fusion_autotuner=false"
_COPY_BYTES = 2**31
_CPU_ROUNDS = 5
# A backend that is this many times slower than Numba after one round is not timed again.
_FAR_SLOWER = 4
_COMPARED_VALUES = 10_007

_Rows = Callable[[Path], Iterator[Row]]
_under_way: dict[_Rows, Iterator[Row]] = {}


def on_gpu() -> Iterator[Row]:
    """Yield CuPy's tuned forms against the switches, JAX, the released stencil and a copy."""
    yield from _in_a_process(_stencil_rows)
    yield from tuned_against_switches.measure("cupy")
    sharing = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    yield from _in_a_process(_usual_gpu_rows, **sharing)
    yield from _in_a_process(_untuned_gpu_rows, XLA_FLAGS=_NO_AUTOTUNER, **sharing)


def on_cpu() -> Iterator[Row]:
    """Yield Numba's tuned forms against the switches and the other CPU backends."""
    yield from tuned_against_switches.measure("numba")
    yield from _in_a_process(_cpu_rows)


def _in_a_process(rows: _Rows, **variables: str) -> Iterator[Row]:
    """Yield rows that are computed in a new process, since JAX chooses its platforms only once."""
    with (
        tempfile.TemporaryDirectory() as cache,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        while row := pool.submit(_next_row, rows, Path(cache), variables).result():
            yield row


def _next_row(rows: _Rows, cache: Path, variables: dict[str, str]) -> Row | None:
    if rows not in _under_way:
        os.environ.update(WORKER_DEFAULTS | variables)
        _under_way[rows] = rows(cache)
    return next(_under_way[rows], None)


def _opened(name: str, cache: Path) -> Backend:
    backend = load_backend(name)
    os.environ.update(backend.environment(cache))
    backend.open()
    return backend


def _call(backend: Backend, name: str, inputs: tuple[Any, ...]) -> Call:
    """Prepare a resident call of the backend's tuned form, or else of the plain kernel."""
    kernel = tuned if (tuned := f"{name}_tuned") in backend.tuned_forms else name
    constants = tuple(i for i, each in enumerate(inputs) if isinstance(each, int))
    what = kernel, KERNELS[name].function, inputs[0].dtype.name, constants
    function = backend.compile_with_constants(*what)
    return make_call(backend, function, Operands(backend, inputs), "resident")


def _check_agreement(backends: dict[str, Backend], calls: dict[str, Call], dtype: str) -> None:
    """Exit if the backends' outputs disagree, since no sweep validates sizes this large."""
    found = []
    for name, call in calls.items():
        flat = [each.reshape(-1) for each in as_tuple(call.function(*call.arguments))]
        step = len(flat[0]) // _COMPARED_VALUES
        found.append([backends[name].download(each[::step]) for each in flat])
    if max(map(relative_error, *found)) > 2 * STRICT[dtype]:
        raise SystemExit(f"{' and '.join(calls)} disagree in {dtype}; run the tests")


def _module_in(package: Path, name: str) -> Any:
    """Import a module of another copy of a package, so that it finds that copy's data files."""
    spec = spec_from_file_location("other_copy", package / "__init__.py")
    assert spec
    sys.modules[spec.name] = module_from_spec(spec)
    return import_module(f"{spec.name}.{name}")


def _stencil_rows(cache: Path) -> Iterator[Row]:
    backend = _opened("cupy", cache)
    with released_tree() as tree:
        build_released = _module_in(tree / "arraybench/backends", "cupy_tuned").build_stencil
        for side, dtype in product(_STENCIL_SIDES, _DTYPES):
            new = _call(backend, "stencil", make_inputs(COMPUTATIONS["stencil"], dtype, side, 0))
            calls = {"cupy": new, RELEASED: replace(new, function=build_released(dtype))}
            _check_agreement(dict.fromkeys(calls, backend), calls, dtype)
            times = interleaved({each: partial(by_arraybench, c) for each, c in calls.items()})
            what = f"CuPy stencil_tuned {side:,}, {dtype}"
            theirs = f"one step a launch {seconds(times[RELEASED])} at {RELEASED}"
            yield Row(
                what, seconds(times["cupy"]), theirs, times[RELEASED] / times["cupy"], least=2
            )


def _usual_gpu_rows(cache: Path) -> Iterator[Row]:
    return _gpu_rows(cache, (c for c in product(_ON_GPU, _DTYPES) if c != _STALLS_XLA))


def _untuned_gpu_rows(cache: Path) -> Iterator[Row]:
    rows = _gpu_rows(cache, [_STALLS_XLA])
    return (replace(row, baseline=f"{row.baseline}, without its fusion autotuner") for row in rows)


def _gpu_rows(cache: Path, cases: Iterable[tuple[str, str]]) -> Iterator[Row]:
    backends = {name: _opened(name, cache) for name in ("cupy", "jax-gpu")}
    import cupy

    source, target = cupy.ones(_COPY_BYTES, "uint8"), cupy.empty(_COPY_BYTES, "uint8")
    copy = Call(target.data.copy_from_device, (source.data, _COPY_BYTES), backends["cupy"].wait)
    for name, dtype in cases:
        size = _ON_GPU[name]
        inputs = make_inputs(COMPUTATIONS[name], dtype, size, seed=0)
        calls = {each: _call(backend, name, inputs) for each, backend in backends.items()}
        _check_agreement(backends, calls, dtype)
        calls["copy"] = copy
        times = interleaved({each: partial(by_arraybench, c) for each, c in calls.items()})

        what = f"CuPy {name}_tuned {size:,}, {dtype}"
        ours, theirs = seconds(times["cupy"]), f"JAX jit {seconds(times['jax-gpu'])}"
        yield Row(what, ours, theirs, times["jax-gpu"] / times["cupy"], least=1)
        if name in _SHARES_OF_COPY:
            rate = COMPUTATIONS[name].elements(size) * inputs[0].itemsize / times["cupy"]
            ceiling = 2 * _COPY_BYTES / times["copy"]
            rates = bandwidth(rate), f"device copy {bandwidth(ceiling)}"
            share = 100 * rate / ceiling
            yield Row(f"{what}, bandwidth", *rates, share, _SHARES_OF_COPY[name], unit=" %")


def _cpu_rows(cache: Path) -> Iterator[Row]:
    backends = {name: _opened(name, cache) for name in ("numba", "numpy", "jax-cpu")}
    with suppress(Unavailable):
        backends["torch-cpu"] = _opened("torch-cpu", cache)
    # The targets are for 16 cores. Fewer cannot outrun one core's share of the memory by as much.
    least = (1.0, 5.0) if usable_cores() >= 16 else (-math.inf, -math.inf)
    for dtype in _DTYPES:
        over_numpy = []
        for name, size in _ON_CPU.items():
            # As many bytes in either dtype, or for a square somewhat more.
            if dtype == "float64":
                size = size * 3 // 4 if name in ("stencil", "pairwise") else size // 2
            inputs = make_inputs(COMPUTATIONS[name], dtype, size, seed=0)
            inputs = (inputs[0], _CPU_STEPS) if name == "stencil" else inputs
            calls = {each: _call(backend, name, inputs) for each, backend in backends.items()}
            _check_agreement(backends, {each: calls[each] for each in ("numba", "jax-cpu")}, dtype)
            times = _taking_turns(calls)

            ours = times.pop("numba")
            best = min(times, key=times.__getitem__)
            what = f"Numba {name}_tuned {size:,}, {dtype}, {usable_cores()} cores"
            theirs = ", ".join(f"{each} {seconds(times[each])}" for each in sorted(times))
            yield Row(what, seconds(ours), theirs, times[best] / ours, least[0])
            over_numpy.append(times["numpy"] / ours)
            if name == "triad":
                rate = COMPUTATIONS[name].elements(size) * inputs[0].itemsize / ours
                ceiling = measure_ceiling(backends["numpy"], MeasureCeiling(Limit.MEMORY))
                rates = bandwidth(rate), f"memory {bandwidth(ceiling)}"
                yield Row(f"{what}, bandwidth", *rates, 100 * rate / ceiling, 70, unit=" %")
        what = f"Numba's tuned forms, {dtype}, geometric mean"
        yield Row(what, "", "NumPy", geometric_mean(over_numpy), least[1])


def _taking_turns(calls: dict[str, Call]) -> dict[str, float]:
    rounds = {name: [_bound(call)] for name, call in calls.items()}
    close = [name for name in calls if rounds[name][0] < _FAR_SLOWER * rounds["numba"][0]]
    for _ in range(_CPU_ROUNDS - 1):
        for name in close:
            rounds[name].append(_bound(calls[name]))
    return {name: median(each) for name, each in rounds.items()}


def _bound(call: Call) -> float:
    """Time a call for one round, with each thread bound to a core as in a worker."""
    wait_for_idle_threads()
    before = thread_times()
    time_calls(call, 1)
    with nullcontext() if call.wait else bound_to_cores(before):
        return median(sample(call)[1])
