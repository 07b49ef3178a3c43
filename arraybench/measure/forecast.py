"""Predict which sizes are too slow or too large, from the smaller ones."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from arraybench import units
from arraybench.kernels import KERNELS
from arraybench.measure.plan import Plan
from arraybench.results.model import Key, Status

# Launch cost is extrapolated along with the work, so a prediction reaches only this far.
_REACH = 16


class Forecast:
    def __init__(self, plan: Plan, memory_bytes: int) -> None:
        self._plan = plan
        self._memory_bytes = memory_bytes
        self._seconds: dict[Key, dict[int, float]] = defaultdict(dict)
        self._stops: dict[Key, tuple[int, Status, str]] = {}

    def observe(self, key: Key, seconds: float) -> None:
        self._seconds[_series(key)][key.size] = seconds

    def stop(self, key: Key, status: Status, reason: str) -> None:
        """Leave out this size and the larger ones."""
        if key.size < self._stops.get(_series(key), (key.size + 1,))[0]:
            self._stops[_series(key)] = (key.size, status, reason)

    def stopped(self, key: Key) -> tuple[Status, str] | None:
        stop = self._stops.get(_series(key))
        return stop[1:] if stop and key.size >= stop[0] else None

    def objection(self, key: Key) -> tuple[Status, str] | None:
        """Why not to try a point for the first time."""
        if stop := self.stopped(key):
            return stop
        reason = self._too_large(key) or self._too_slow(key)
        return (Status.SKIPPED, reason) if reason else None

    def _too_large(self, key: Key) -> str | None:
        # Each value: on the host, in the library's copy or temporary, and in the float64 reference.
        per_element = 2 * np.dtype(key.dtype).itemsize + 8
        needed = KERNELS[key.kernel].computation.elements(key.size) * per_element
        if needed <= self._memory_bytes:
            return None
        return (
            f"too large: needs about {units.gigabytes(needed)} of memory and "
            f"{units.gigabytes(self._memory_bytes)} is free; choose a smaller size"
        )

    def _too_slow(self, key: Key) -> str | None:
        flops = KERNELS[key.kernel].computation.flops
        known = self._seconds[_series(key)]
        below = max((size for size in known if size < key.size), default=None)
        if below is None:
            return None
        predicted = known[below] * flops(key.size) / flops(below)
        limit = self._plan.call_limit_s(key)
        if predicted <= limit:
            return None
        return (
            f"too slow: predicted {units.seconds(predicted)} a call, over the limit of "
            f"{units.seconds(limit)}; raise the timeout to measure it"
        )


def stepping_stones(keys: Iterable[Key]) -> list[Key]:
    """Smaller points to time first, where `keys`, which ascend, leave gaps too wide to predict."""
    previous: dict[Key, int] = {}
    beyond_reach: dict[Key, int] = {}
    for key in keys:
        computation = KERNELS[key.kernel].computation
        below = previous.get(_series(key), computation.sizes[0])
        if computation.flops(key.size) > _REACH * computation.flops(below):
            beyond_reach[_series(key)] = key.size
        previous[_series(key)] = key.size

    stones = []
    for series, goal in beyond_reach.items():
        computation = KERNELS[series.kernel].computation
        size = last = computation.sizes[0]
        while _REACH * computation.flops(last) < computation.flops(goal):
            size *= 2
            if computation.flops(2 * size) > _REACH * computation.flops(last):
                stones.append(series._replace(size=size))
                last = size
    return stones


def _series(key: Key) -> Key:
    return key._replace(size=0)
