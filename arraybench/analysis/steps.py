"""Compare two series size by size. docs/method.md gives the reasons."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from statistics import fmean, median

from arraybench.errors import InputError
from arraybench.results.model import Point

Timings = Mapping[int, Iterable[float]]

# Leads are natural logarithms of speed-ups. One under 10 % is no reason to change library.
MARGIN = math.log(1.1)
# A round this far over its size's median met a disturbance.
SLOW_ROUND = math.log(1.25)
# For the rank test, in standard deviations. With five rounds a side, 20 of 25 pairs must agree.
_RANK_Z = 1.46
# Sizes further apart than this say nothing about each other.
NEIGHBOUR_RATIO = 2.5


@dataclass(frozen=True)
class Rounds:
    """The logarithms of one point's times, in the order of the rounds."""

    logs: list[float]

    @cached_property
    def median(self) -> float:
        return median(self.logs)

    @cached_property
    def kept(self) -> dict[int, float]:
        """Without the slow rounds, by position."""
        limit = self.median + SLOW_ROUND if len(self.logs) > 2 else math.inf
        return {i: value for i, value in enumerate(self.logs) if value <= limit}

    @cached_property
    def centre(self) -> float:
        return median(self.kept.values())


@dataclass(frozen=True)
class Step:
    """The comparison at one size."""

    size: int
    baseline: Rounds
    candidate: Rounds

    @property
    def rounds(self) -> int:
        return min(len(self.baseline.logs), len(self.candidate.logs))

    @property
    def speedup(self) -> float:
        """The ratio of the two times that reports show."""
        return math.exp(self.baseline.median - self.candidate.median)

    @property
    def lead(self) -> float:
        return self.baseline.centre - self.candidate.centre

    @cached_property
    def span(self) -> tuple[float, float]:
        """The leads that the rank test does not reject: the Hodges-Lehmann interval."""
        theirs, ours = self.baseline.kept.values(), self.candidate.kept.values()
        leads = sorted(a - b for a in theirs for b in ours)
        deviation = math.sqrt(len(leads) * (len(theirs) + len(ours) + 1) / 12)
        dissent = max(0, int(len(leads) / 2 - _RANK_Z * deviation))
        return leads[dissent], leads[-1 - dissent]

    @cached_property
    def sign(self) -> int:
        """1 for faster, -1 for slower, 0 for undecided."""
        return self.sign_beyond(MARGIN)

    def sign_beyond(self, margin: float) -> int:
        least, most = self.span
        return (self.lead > margin and least > 0) - (self.lead < -margin and most < 0)

    @property
    def is_level(self) -> bool:
        return self.rounds > 1 and max(map(abs, self.span)) <= MARGIN


def compare(baseline: Timings, candidate: Timings) -> list[Step]:
    theirs, ours = _rounds(baseline, "baseline"), _rounds(candidate, "candidate")
    return [Step(size, theirs[size], ours[size]) for size in sorted(theirs.keys() & ours.keys())]


def compare_points(baseline: Mapping[int, Point], candidate: Mapping[int, Point]) -> list[Step]:
    sides = baseline, candidate
    return compare(*({size: p.round_medians for size, p in side.items()} for side in sides))


def are_neighbours(size: int, other: int) -> bool:
    return max(size, other) <= NEIGHBOUR_RATIO * min(size, other)


def variance_of_mean(values: Iterable[float]) -> float:
    """Zero for a single value."""
    values = list(values)
    mean, count = fmean(values), len(values)
    return sum((value - mean) ** 2 for value in values) / max(count - 1, 1) / count


def _rounds(timings: Timings, name: str) -> dict[int, Rounds]:
    rounds = {}
    for size, times in timings.items():
        values = list(times) if isinstance(times, Iterable) else [None]
        if not all(isinstance(v, Real) and 0 < v < math.inf for v in (size, *values)):
            raise InputError(
                f"the {name} has {size!r}: {times!r}; give each positive size a list of "
                "positive, finite seconds, one per round, and leave out unmeasured sizes"
            )
        if values:
            rounds[size] = Rounds([math.log(value) for value in values])
    return rounds
