"""Decide which points and rounds a run leaves out."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from arraybench import units
from arraybench.modes import CPU
from arraybench.protocol import SAMPLING_S, Reply
from arraybench.results.model import Key, Status
from arraybench.runner.kernel_info import BUILT_IN, KernelInfo
from arraybench.runner.plan import Plan

# Launch cost is extrapolated along with the work, so a prediction reaches only this far.
_REACH = 16
# A first call that grows with the size may take this share of the timeout.
_COMPILE_SHARE = 1 / 20
_COMPILE_GROWTH = 1.5
_SLOW_S = 0.004
_FEWEST_ROUNDS, _SHARE_OF_ROUNDS = 3, 0.6
_AS_QUICK, _ONE_CORE = 1.05, 1.2


class SizeForecast:
    def __init__(self, plan: Plan, memory_bytes: int) -> None:
        self._plan = plan
        self._memory_bytes = memory_bytes
        self._seconds: dict[Key, dict[int, float]] = defaultdict(dict)
        self._unrolling: dict[Key, tuple[dict[int, float], str]] = {}
        self._stops: dict[Key, tuple[int, Status, str]] = {}

    def observe(self, key: Key, seconds: float) -> None:
        self._seconds[_series(key)][key.size] = seconds

    def observe_unrolling(self, key: Key, first_call_s: float, advice: str) -> None:
        """For a kernel whose compilation may grow with the size, for the reason in `advice`."""
        self._unrolling.setdefault(_series(key), ({}, advice))[0][key.size] = first_call_s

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
        reason = self._too_large(key) or self._too_slow(key) or self._too_slow_to_compile(key)
        return (Status.SKIPPED, reason) if reason else None

    def _too_large(self, key: Key) -> str | None:
        needed = self._plan.kernel_infos[key.kernel].memory_bytes(key.size, key.dtype)
        if needed <= self._memory_bytes:
            return None
        return (
            f"too large: needs about {units.gigabytes(needed)} of memory and "
            f"{units.gigabytes(self._memory_bytes)} is free; choose a smaller size"
        )

    def _too_slow(self, key: Key) -> str | None:
        work = self._plan.kernel_infos[key.kernel].work
        known = self._seconds[_series(key)]
        below = max((size for size in known if size < key.size), default=None)
        if below is None:
            return None
        predicted = known[below] * work(key.size) / work(below)
        limit = self._plan.call_limit_s(key)
        if predicted <= limit:
            return None
        return (
            f"too slow: predicted {units.seconds(predicted)} a call, over the limit of "
            f"{units.seconds(limit)}; raise the timeout to measure it"
        )

    def _too_slow_to_compile(self, key: Key) -> str | None:
        known, advice = self._unrolling.get(_series(key), ({}, ""))
        sizes = sorted(size for size in known if size < key.size)[-2:]
        if len(sizes) < 2 or known[sizes[1]] < _COMPILE_GROWTH * known[sizes[0]]:
            return None
        predicted = known[sizes[1]] * key.size / sizes[1]
        if predicted <= self._plan.timeout_s * _COMPILE_SHARE:
            return None
        return f"too slow to compile: predicted {units.seconds(predicted)}; {advice}"


def pilot_points(
    keys: Iterable[Key], kernel_infos: Mapping[str, KernelInfo] = BUILT_IN
) -> list[Key]:
    """Smaller points to time first, where `keys`, which ascend, leave gaps too wide to predict."""
    previous: dict[Key, int] = {}
    beyond_reach: dict[Key, int] = {}
    for key in keys:
        kernel_info = kernel_infos[key.kernel]
        below = previous.get(_series(key), kernel_info.smallest)
        if kernel_info.work(key.size) > _REACH * kernel_info.work(below):
            beyond_reach[_series(key)] = key.size
        previous[_series(key)] = key.size

    stones = []
    for series, goal in beyond_reach.items():
        work = kernel_infos[series.kernel].work
        size = last = kernel_infos[series.kernel].smallest
        while _REACH * work(last) < work(goal) and 2 * size < goal:
            size *= 2
            if work(2 * size) > _REACH * work(last):
                stones.append(series._replace(size=size))
                last = size
    return stones


def _series(key: Key) -> Key:
    return key._replace(size=0)


class WrongResultRule:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._reasons: dict[tuple[str, str, str], str] = {}

    def add(self, key: Key, reason: str) -> None:
        if self._plan.briefing is None:
            return
        # Rounding may be to blame in float32, and then says nothing against float64.
        dtypes = (
            self._plan.kernel_infos[key.kernel].dtypes if key.dtype == "float64" else [key.dtype]
        )
        if not reason.startswith("at size"):
            reason = f"at size {key.size:,}, {reason}"
        for dtype in dtypes:
            where = "" if dtype == key.dtype else f"in {key.dtype} "
            self._reasons.setdefault((key.backend, key.kernel, dtype), where + reason)

    def reason_for(self, key: Key) -> str | None:
        return self._plan.kernel_infos[key.kernel].fault or self._reasons.get(key[:3])


class SlowCallRule:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._slow: set[Key] = set()
        self._warm: set[Key] = set()

    def observe(self, key: Key, reply: Reply, device: str) -> None:
        """A point's first round."""
        seconds = min(reply.seconds)
        if not self._plan.is_long or seconds < _SLOW_S:
            return
        self._slow.add(key)
        # Threads on the CPU need a call to be found by, before they can be bound.
        is_alone = device != CPU or (reply.cores or 0) <= _ONE_CORE
        if is_alone and seconds >= SAMPLING_S and (reply.first_call_s or 0) <= _AS_QUICK * seconds:
            self._warm.add(key)

    def warms_up(self, key: Key) -> bool:
        return key not in self._warm

    def rounds_of(self, key: Key) -> int:
        rounds = self._plan.rounds
        fewer = max(_FEWEST_ROUNDS, math.ceil(_SHARE_OF_ROUNDS * rounds))
        return min(rounds, fewer) if key in self._slow else rounds
