"""Reduce a run to a curve for each series, which is all that combining runs needs of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arraybench.results.model import Point, Run, Series, Status


@dataclass(frozen=True, eq=False)
class Curve:
    """One run's results for one series."""

    # It need not hold its points.
    run: Run
    # By size: the seconds of a ranked point, and the status of any other.
    results: dict[int, float | Status]
    rounds: int
    # The sizes that the run added, to narrow an interval.
    added: tuple[int, ...] = ()

    @cached_property
    def times(self) -> dict[int, float]:
        """Return the seconds of the ranked points, by size."""
        return {n: each for n, each in self.results.items() if isinstance(each, float)}

    @cached_property
    def measured(self) -> list[int]:
        """Return the sizes that were not skipped. Sets would take 80 MB for 100 commits."""
        skipped = Status.SKIPPED
        return [size for size, result in self.results.items() if result is not skipped]


Curves = dict[Series, Curve]


@dataclass(frozen=True)
class Outline:
    """What combining needs of a run, and the way to its points."""

    # The run that the curves refer to, which need not hold its points.
    run: Run
    curves: Curves
    whole: Callable[[], Run]

    @classmethod
    def of(cls, run: Run) -> "Outline":
        """Return the outline of a run that stays in memory."""
        return cls(run, curves_of(run), lambda: run)


def curves_of(run: Run, source: Run | None = None) -> Curves:
    """Return the curve of each series. They refer to `source` in place of the run, if given."""
    return {
        series: Curve(
            source or run,
            {size: _result(point) for size, point in by_size.items()},
            _rounds(run, by_size.values()),
            tuple(size for size, point in by_size.items() if point.added),
        )
        for series, by_size in points_by_series(run.points.values()).items()
    }


def points_by_series(points: Iterable[Point]) -> dict[Series, dict[int, Point]]:
    """Group points by series and then by size, in their own order."""
    # A plain tuple is made in a fraction of the time that a `Series` takes.
    found: dict[tuple[str, str, str, str], dict[int, Point]] = defaultdict(dict)
    for point in points:
        backend, kernel, dtype, size, mode = point.key
        found[backend, kernel, dtype, mode][size] = point
    return {Series(*series): by_size for series, by_size in found.items()}


def _rounds(run: Run, points: Iterable[Point]) -> int:
    most = max(len(point.round_medians) for point in points)
    # A finished run with a schedule left out only the rounds that could change no verdict.
    is_complete = most and run.schedule and run.seconds is not None
    return max(most, run.header.rounds) if is_complete else most


def _result(point: Point) -> float | Status:
    if point.status is not Status.OK:
        return point.status
    # A run that was cut short can hold a point without its first samples.
    return point.median_s or Status.SKIPPED


def time_at(times: dict[int, float], size: int) -> float | None:
    """Interpolate a time on log-log axes, or return None outside the measured sizes."""
    if size in times or not times or not min(times) < size < max(times):
        return times.get(size)
    return math.exp(np.interp(math.log(size), *np.log(sorted(times.items())).T))
