"""Count what a CuPy function takes from the memory pool."""

from typing import Any

import cupy


class PeakHook(cupy.cuda.MemoryHook):  # type: ignore[misc]
    """A hook on CuPy's memory pool that records in `peak` the most bytes held at once."""

    name = "arraybench"

    def __init__(self) -> None:
        self._held: dict[int, int] = {}
        self._total = self.peak = 0

    def malloc_postprocess(self, **event: Any) -> None:
        """Add a new allocation to the total, and update the peak."""
        self._held[event["mem_ptr"]] = event["mem_size"]
        self._total += event["mem_size"]
        self.peak = max(self.peak, self._total)

    def free_postprocess(self, **event: Any) -> None:
        """Subtract a freed allocation from the total, if this hook counted it."""
        self._total -= self._held.pop(event["mem_ptr"], 0)
