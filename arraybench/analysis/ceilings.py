"""Each point's speed, and its share of what the device was measured to be capable of."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from arraybench import units
from arraybench.kernels import COMPUTATIONS
from arraybench.results.model import Limit, Point, Reading, Run, Series, Status

# A ceiling that was read on a busy machine can be half the true one.
IMPOSSIBLE_FROM = 3.0
# Data of up to this many times the cache's size is served from it at least in part.
_CACHE_REACH = 2
_ASSUMED_CACHE_BYTES = 2**28
_TRANSFERS = {
    "roundtrip": (Limit.UPLOAD, Limit.DOWNLOAD),
    "pinned": (Limit.UPLOAD_PINNED, Limit.DOWNLOAD_PINNED),
}


class Excess(StrEnum):
    """Why a share is over 100 %."""

    CACHE = "cache"
    STAGING = "staging"
    MEASUREMENT = "measurement"
    IMPOSSIBLE = "impossible"


@dataclass(frozen=True)
class Speed:
    bytes_per_s: float
    flops_per_s: float
    # "memory", "matmul" or "transfer": whichever allows the longest time. None without ceilings.
    ceiling: str | None = None
    share: float | None = None
    excess: Excess | None = None


class Ceilings:
    """The best reading of any backend, for each device of one run."""

    def __init__(self, run: Run) -> None:
        self._run = run
        # It has a reason in place of a value where every probe failed.
        self.best = {
            (run.backends[reading.backend].device, reading.limit, reading.dtype): reading
            for reading in sorted(run.readings, key=_merit)
        }

    def speed_of(self, point: Point) -> Speed | None:
        computation, seconds = COMPUTATIONS.get(point.computation), point.median_s
        if computation is None or seconds is None or point.key.dtype not in computation.dtypes:
            return None
        key, info = point.key, self._run.backends[point.key.backend]
        width, flops = np.dtype(key.dtype).itemsize, computation.flops(key.size)
        moved = width * computation.values_in(key.size), width * computation.values_out(key.size)

        def share(work: int, limit: Limit, dtype: str | None = None) -> float:
            reading = self.best.get((info.device, limit, dtype))
            return work / reading.value / seconds if reading and reading.value else np.nan

        def transfer_share(mode: str) -> float:
            return sum(map(share, moved, _TRANSFERS[mode]))

        shares = {
            "memory": share(sum(moved), Limit.MEMORY),
            "matmul": share(flops, Limit.MATMUL, key.dtype),
        }
        if np.isnan(shares["matmul"]) and key.dtype in info.slow_dtypes:
            shares["matmul"] = share(flops, Limit.MATMUL, "float32")
        cached = sum(moved) <= _CACHE_REACH * self._cache_bytes(info.device)
        hard = {"matmul": shares["matmul"]} if cached else dict(shares)
        if key.mode in _TRANSFERS:
            shares["transfer"] = transfer_share(key.mode)
            # Ordinary memory is as quick as a library stages it. Pinned memory shows the link.
            hard["transfer"] = transfer_share("pinned")

        speed = Speed(sum(moved) / seconds, flops / seconds)
        for name, value in hard.items():
            if value >= IMPOSSIBLE_FROM:
                return replace(speed, ceiling=name, share=value, excess=Excess.IMPOSSIBLE)
        if np.isnan(sum(shares.values())):
            return speed
        name = max(shares, key=shares.__getitem__)
        excess = _why_over(name, key.mode, cached) if shares[name] > 1 else None
        return replace(speed, ceiling=name, share=shares[name], excess=excess)

    def _cache_bytes(self, device: str) -> int:
        if device == "cpu":
            conditions = self._run.header.conditions
            return (conditions and conditions.cpu_cache_bytes) or _ASSUMED_CACHE_BYTES
        known = (info.cache_bytes for info in self._run.backends.values() if info.device == device)
        return max(filter(None, known), default=_ASSUMED_CACHE_BYTES)


def without_impossible(run: Run) -> Run:
    """Unrank each series that has an impossible speed: its other sizes had the same clock."""
    ceilings, reasons = Ceilings(run), {}
    for key, point in run.points.items():
        speed = ceilings.speed_of(point) if point.is_ranked else None
        if speed and speed.share and speed.excess is Excess.IMPOSSIBLE:
            reasons[Series.of(key)] = (
                f"impossible speed: {units.significant(speed.share, 2)}× the {speed.ceiling} "
                f"ceiling at size {key.size:,}; check that the adapter waits for its results, "
                "and that the library does not reuse them"
            )
    unranked = {
        key: replace(point, status=Status.INACCURATE, reason=reasons[Series.of(key)])
        for key, point in run.points.items()
        if point.is_ranked and Series.of(key) in reasons
    }
    return replace(run, points=run.points | unranked)


def _why_over(ceiling: str, mode: str, cached: bool) -> Excess:
    if ceiling == "memory" and cached:
        return Excess.CACHE
    return Excess.STAGING if (ceiling, mode) == ("transfer", "roundtrip") else Excess.MEASUREMENT


def _merit(reading: Reading) -> float:
    if reading.value is None:
        return -np.inf
    return -reading.value if reading.limit is Limit.LATENCY else reading.value
