"""Declare a kernel's benchmarks, one for each mode.

The parameters are literals because asv hides any result whose parameters the last machine to run
did not list. They must be the same for every machine and commit.
"""

from collections.abc import Callable

Benchmark = Callable[[str, int, str], float]

VECTOR_LENGTHS = [2**power for power in range(4, 27)]
MATRIX_SIDES = [2**power for power in range(3, 13)]
BACKENDS = {
    "resident": ["numpy", "numba", "jax-cpu", "cupy", "jax-gpu", "torch-cpu", "torch-gpu"],
    "roundtrip": ["cupy", "jax-gpu", "torch-gpu"],
    "pinned": ["cupy", "torch-gpu"],
}
# The plugin knows its benchmarks by the first word. A new number hides all older results.
VERSION = "arraybench-1"


def size_range(first: int, last: int, step: int) -> list[int]:
    return [first, *size_range(first * step, last, step)] if first <= last else []


def in_each_mode(formula: str, dtypes: list[str], sizes: list[int]) -> list[Benchmark]:
    return [_declare(mode, formula, [dtypes, sizes, BACKENDS[mode]]) for mode in BACKENDS]


def without_pinned(formula: str, dtypes: list[str], sizes: list[int]) -> list[Benchmark]:
    return in_each_mode(formula, dtypes, sizes)[:2]


def _declare(mode: str, formula: str, params: list[object]) -> Benchmark:
    def benchmark(dtype: str, size: int, backend: str) -> float:
        raise RuntimeError(
            "only arraybench's plugin can measure this; use `asv run` or `asv continuous`, "
            'with "plugins": [".arraybench.asv.plugin"] in asv.conf.json'
        )

    benchmark.__name__ = f"track_{mode}"
    vars(benchmark).update(
        params=params,
        param_names=["dtype", "size", "backend"],
        unit="seconds",
        type="time",
        version=VERSION,
        pretty_source=formula,
    )
    return benchmark
