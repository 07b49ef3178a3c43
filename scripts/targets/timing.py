"""The timing loop's own cost, and its agreement with `timeit`."""

import timeit
from collections.abc import Iterator
from functools import partial
from statistics import median

from arraybench.kernels.registry import KERNELS
from arraybench.system.threads import wait_for_idle_threads
from arraybench.units import seconds
from arraybench.worker.memory import settle_allocator
from arraybench.worker.timing import Call
from arraybench.worker.validation.reference import make_inputs

from .common import Row, by_arraybench, interleaved

_POINTS = (
    *(("dot", size) for size in (16, 2**10, 2**16, 2**22)),
    ("vectorized", 2**14),
    ("loop", 2**10),
    ("matmul", 64),
)


def measure() -> Iterator[Row]:
    """Yield the timing loop's overhead for each call, and its ratio to `timeit` on real kernels."""
    settle_allocator()
    # These do next to nothing, and what they do is counted against the loop.
    for what, call in (
        ("without a wait", Call(isinstance, (0, int))),
        ("with a wait", Call(isinstance, (0, int), wait=callable)),  # type: ignore[arg-type]
    ):
        times = _beside_timeit(call)
        ours, theirs = seconds(times["ours"]), f"timeit {seconds(times['timeit'])}"
        yield Row(f"timing loop, {what}", ours, theirs, times["ours"] * 1e9, most=100, unit=" ns")

    for name, size in _POINTS:
        kernel = KERNELS[name]
        inputs = make_inputs(kernel.computation, "float32", size, seed=0)
        wait_for_idle_threads()
        times = _beside_timeit(Call(kernel.function, inputs))
        ours, theirs = seconds(times["ours"]), f"timeit {seconds(times['timeit'])}"
        ratio = times["ours"] / times["timeit"]
        yield Row(f"median, NumPy {name} {size:,}", ours, theirs, ratio, least=0.9, most=1.1)


def _beside_timeit(call: Call) -> dict[str, float]:
    names = {"names": (call.function, *call.arguments)}
    timer = timeit.Timer("f(a, b)", "f, a, b = names", globals=names)
    number = max(1, round(0.01 / by_arraybench(call)))
    return interleaved(
        {
            "ours": partial(by_arraybench, call),
            "timeit": lambda: median(timer.repeat(5, number)) / number,
        }
    )
