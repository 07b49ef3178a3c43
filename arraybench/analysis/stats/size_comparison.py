"""Compare two series size by size. docs/method.md gives the reasons."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from statistics import median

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


class Rounds:
    """The logarithms of one point's times. Figures are eager: a history has millions of these."""

    __slots__ = ("centre", "kept", "least", "logs", "median", "most", "variance")

    def __init__(self, logs: list[float]) -> None:
        # In the order of the rounds.
        self.logs = logs
        self.median = self.centre = median(logs)
        self.least, self.most = min(logs), max(logs)
        # Without the slow rounds, by position.
        self.kept = dict(enumerate(logs))
        if self.most > (limit := self.median + SLOW_ROUND) and len(logs) > 2:
            self.kept = {i: value for i, value in self.kept.items() if value <= limit}
            self.centre, self.most = median(self.kept.values()), max(self.kept.values())
        self.variance = variance_of_mean(self.kept.values())

    @classmethod
    def of(cls, seconds: Iterable[float]) -> "Rounds":
        return cls(list(map(math.log, seconds)))


class SizeComparison:
    """The comparison at one size."""

    __slots__ = ("baseline", "candidate", "lead", "sign", "size")

    def __init__(self, size: int, baseline: Rounds, candidate: Rounds) -> None:
        self.size, self.baseline, self.candidate = size, baseline, candidate
        self.lead = baseline.centre - candidate.centre
        # 1 for faster, -1 for slower, 0 for undecided.
        self.sign = self.sign_beyond(MARGIN)

    @property
    def rounds(self) -> int:
        return min(len(self.baseline.logs), len(self.candidate.logs))

    @property
    def speedup(self) -> float:
        """The ratio of the two times that reports show."""
        return math.exp(self.baseline.median - self.candidate.median)

    @property
    def span(self) -> tuple[float, float]:
        """The leads that the rank test does not reject: the Hodges-Lehmann interval."""
        theirs, ours = self.baseline.kept.values(), self.candidate.kept.values()
        leads = sorted([a - b for a in theirs for b in ours])
        deviation = math.sqrt(len(leads) * (len(theirs) + len(ours) + 1) / 12)
        dissent = max(0, int(len(leads) / 2 - _RANK_Z * deviation))
        return leads[dissent], leads[-1 - dissent]

    def sign_beyond(self, margin: float) -> int:
        # Rounds that do not overlap need no test.
        if self.lead > margin:
            return int(self.baseline.least > self.candidate.most or self.span[0] > 0)
        if self.lead < -margin:
            return -(self.baseline.most < self.candidate.least or self.span[1] < 0)
        return 0

    @property
    def is_level(self) -> bool:
        return self.rounds > 1 and max(map(abs, self.span)) <= MARGIN


def compare(baseline: Timings, candidate: Timings) -> list[SizeComparison]:
    return compare_rounds(_rounds(baseline, "baseline"), _rounds(candidate, "candidate"))


def compare_rounds(
    theirs: Mapping[int, Rounds], ours: Mapping[int, Rounds]
) -> list[SizeComparison]:
    return [
        SizeComparison(size, theirs[size], ours[size])
        for size in sorted(theirs.keys() & ours.keys())
    ]


def compare_points(
    baseline: Mapping[int, Point], candidate: Mapping[int, Point]
) -> list[SizeComparison]:
    sides = baseline, candidate
    return compare(*({size: p.round_medians for size, p in side.items()} for side in sides))


def are_neighbours(size: int, other: int) -> bool:
    return size <= NEIGHBOUR_RATIO * other and other <= NEIGHBOUR_RATIO * size


def variance_of_mean(values: Collection[float]) -> float:
    """Zero for a single value."""
    count = len(values)
    return math.dist(values, [sum(values) / count] * count) ** 2 / ((count - 1 or 1) * count)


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
            rounds[size] = Rounds.of(values)
    return rounds
