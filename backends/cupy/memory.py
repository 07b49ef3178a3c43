"""Count what a CuPy function takes from the memory pool."""

from typing import Any

import cupy


class PeakHook(cupy.cuda.MemoryHook):  # type: ignore[misc]
    name = "arraybench"

    def __init__(self) -> None:
        self._held: dict[int, int] = {}
        self._total = self.peak = 0

    def malloc_postprocess(self, **event: Any) -> None:
        self._held[event["mem_ptr"]] = event["mem_size"]
        self._total += event["mem_size"]
        self.peak = max(self.peak, self._total)

    def free_postprocess(self, **event: Any) -> None:
        self._total -= self._held.pop(event["mem_ptr"], 0)
