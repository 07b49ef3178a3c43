"""Translate between asv's benchmarks and arraybench's points."""

import ast
import math
from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import Any

from asv.runner import BenchmarkResult

from arraybench.results.model import Key, Point

Benchmark = Mapping[str, Any]


def is_ours(benchmark: Benchmark) -> bool:
    """Tell whether arraybench's plugin measures this benchmark."""
    return str(benchmark.get("version")).startswith("arraybench-")


def kernel_and_mode(name: str) -> tuple[str, str]:
    """Split a benchmark's name, which is KERNEL.track_MODE or KERNEL.track_MODE_PLUGIN."""
    kernel, _, rest = name.rpartition(".track_")
    return kernel, rest.partition("_")[0]


def keys_of(benchmark: Benchmark) -> list[Key]:
    """List a benchmark's points, in the order of asv's values."""
    return _keys(benchmark["name"], *map(tuple, benchmark["params"]))


@cache
def _keys(name: str, *params: tuple[str, ...]) -> list[Key]:
    kernel, mode = kernel_and_mode(name)
    values = [list(map(ast.literal_eval, reprs)) for reprs in params]
    return [Key(backend, kernel, dtype, size, mode) for dtype, size, backend in product(*values)]


def to_result(benchmark: Benchmark, points: Mapping[Key, Point]) -> Any:
    """Give asv round medians for valid points, None for faults, and NaN ("n/a") for the rest.

    An inaccurate time is left out too, because asv would graph and rank it like any other.
    """
    values: list[float | None] = []
    samples: list[list[float] | None] = []
    numbers: list[int | None] = []
    faults = []
    for key in keys_of(benchmark):
        point = points.get(key)
        if point and point.is_ranked:
            values.append(point.median_s)
            samples.append(point.round_medians)
            numbers.append(point.rounds[0].number)
            continue
        if point and point.status.is_fault:
            faults.append(f"{key.backend} {key.dtype} {key.size}: {point.status}: {point.reason}")
        values.append(None if point and point.status.is_fault else math.nan)
        samples.append(None)
        numbers.append(None)
    return BenchmarkResult(values, samples, numbers, int(bool(faults)), "\n".join(faults), None)
