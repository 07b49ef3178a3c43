"""Find the sizes at which the fastest of several series is unknown, as one was never tried."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from arraybench.analysis.curves import time_at
from arraybench.results.model import Point, Series


@dataclass(frozen=True)
class Gaps:
    """The sizes that lack a series which is the fastest at the nearest sizes that it has."""

    # These say nothing of which is fastest.
    left_out: set[int]
    # These count, since that series has fewer sizes than they are. Each names that series.
    lacking: dict[int, Series]


def gaps_among(points: Iterable[Point]) -> Gaps:
    """Find the gaps among competing points, ranked or not. One whole run has none."""
    tried: dict[Series, set[int]] = defaultdict(set)
    times: dict[Series, dict[int, float]] = defaultdict(dict)
    for point in points:
        series = Series.of(point.key)
        tried[series].add(point.key.size)
        if point.is_ranked:
            times[series][point.key.size] = point.median_s or 0.0
    sizes, gaps = {size for own in times.values() for size in own}, Gaps(set(), {})
    for series, own in times.items():
        missed = [
            size
            for size in sizes - tried[series]
            if _leads_near(size, own, tried[series], [t for t in times.values() if size in t])
        ]
        outside = {size for size in missed if not min(own) < size < max(own)}
        # A narrow run of a new series must not take the other sizes from a full one.
        if len(outside) >= len(own):
            gaps.lacking.update(dict.fromkeys(outside, series))
            missed = [size for size in missed if size not in outside]
        gaps.left_out.update(missed)
    return gaps


def _leads_near(
    size: int, own: dict[int, float], tried: set[int], present: list[dict[int, float]]
) -> bool:
    """Tell whether a series beats those at `size`, at its own next size below or above."""
    below = max((each for each in tried if each < size), default=None)
    above = min((each for each in tried if each > size), default=None)
    for near in (each for each in (below, above) if each is not None and each in own):
        # A series that does not reach that far is judged by its time at `size`.
        if own[near] < min(time_at(other, near) or other[size] for other in present):
            return True
    return False
