"""How much reading the GPU's telemetry changes the measured times."""

import random
import sys
from collections.abc import Iterator
from statistics import geometric_mean, median
from time import monotonic

from arraybench.adapter.base import Unavailable
from arraybench.adapter.registry import load_backend
from arraybench.report.telemetry import window_cells
from arraybench.results.model import Key
from arraybench.runner.plan import Plan
from arraybench.system.gpu_counters import read_state
from arraybench.system.gpu_selection import gpu_in_use
from arraybench.system.nvml import Gpu
from arraybench.units import seconds
from arraybench.worker.timing import Call, sample, time_calls

from .common import Row
from .cupy_dot import resident_call
from .diagnosis import sweep

_SIZES = {"dot": (1000, 2**20, 2**24), "matmul": (128, 1024, 4096)}
_KEYS = [Key("cupy", k, "float32", n, "resident") for k, sizes in _SIZES.items() for n in sizes]
_TURNS_S = 5


def measure() -> Iterator[Row]:
    """Yield the effect of telemetry on whole runs, and on single points in one process."""
    if (gpu := gpu_in_use()) is None:
        raise Unavailable("there is no GPU")
    yield from _in_whole_runs()
    backend = load_backend("cupy")
    backend.open()
    for key in _KEYS:
        yield _in_turns(key, resident_call(backend, key.kernel, key.size), gpu)


def _in_turns(key: Key, call: Call, gpu: Gpu) -> Row:
    """Time a call with and without reading the GPU first, alternating within one process.

    Two processes would differ by more than the target. The reading comes directly before the
    samples, closer than it ever does in a run. A second series without a reading shows the noise.
    """
    times: dict[str, list[float]] = {"read": [], "plain": [], "plain again": []}
    rng, deadline = random.Random(0), monotonic() + _TURNS_S
    time_calls(call, 1)
    while monotonic() < deadline:
        for side in rng.sample(list(times), len(times)):
            if side == "read":
                read_state(gpu)
            times[side].append(median(sample(call)[1]))
    read, noise = (
        median(a / b for a, b in zip(times[side], times["plain"], strict=True))
        for side in ("read", "plain again")
    )
    without = f"without {seconds(median(times['plain']))}, and again {noise:.3f}×"
    what = f"telemetry, CuPy {key.kernel} {key.size:,}, {len(times['read'])} turns"
    return Row(what, seconds(median(times["read"])), without, 100 * (read - 1), -2, 2, " %")


def _in_whole_runs() -> Iterator[Row]:
    keys = tuple(key for key in _KEYS if key.size == _SIZES[key.kernel][-1] or key.size == 1000)
    off, full = (
        sweep(Plan(keys, rounds=3, sizes_named=True, ceilings=False, telemetry=level))
        for level in ("off", "full")
    )
    ratios = []
    for key in keys:
        print(*key, *window_cells(full.points[key]), sep=" | ", file=sys.stderr)
        ours, theirs = (run.points[key].median_s or 0.0 for run in (full, off))
        ratios.append(ours / theirs)
        what = f"a run with --telemetry full, {key.kernel} {key.size:,}"
        yield Row(what, seconds(ours), f"off {seconds(theirs)}", ratios[-1])
    yield Row("the same, by geometric mean", "", "", geometric_mean(ratios))
