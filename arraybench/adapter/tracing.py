"""Count memory that comes from Python's allocator, as NumPy's and Numba's arrays do."""

import tracemalloc
from collections.abc import Callable
from typing import Any


def traced_peak(work: Callable[[], Any]) -> tuple[Any, int]:
    """Call `work`, and return its result and the most bytes that it held at once."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        return work(), tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()
