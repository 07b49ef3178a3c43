"""Compare two series size by size, with the Mann-Whitney U test. See docs/method.md."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from statistics import median

from arraybench.errors import InputError
from arraybench.results.model import Point

Timings = Mapping[int, Iterable[float]]

# A lead is the natural log of a speed-up. A speed-up under 10 % is no reason to change library.
MARGIN = math.log(1.1)
# A round that is this far above its point's median was disturbed, and is removed.
SLOW_ROUND = math.log(1.25)
# One size's critical value, in standard deviations. At five rounds, 20 of 25 pairs must agree.
SIZE_Z = 1.46
# Sizes further apart than this say nothing about each other.
NEIGHBOUR_RATIO = 2.5


class Rounds:
    """The logarithms of one point's time in each round, with their summary statistics.

    The statistics are plain slots and not lazy properties, since a history has millions of these.
    """

    __slots__ = ("centre", "kept", "least", "logs", "median", "most", "variance")

    def __init__(self, logs: list[float]) -> None:
        # In the order of the rounds.
        self.logs = logs
        ordered, half = sorted(logs), len(logs) // 2
        self.median = self.centre = (ordered[half] + ordered[-1 - half]) / 2
        self.least, self.most = ordered[0], ordered[-1]
        # The rounds that remain once the slow ones are removed.
        self.kept = logs
        if self.most > (limit := self.median + SLOW_ROUND) and len(logs) > 2:
            self.kept = [value for value in logs if value <= limit]
            self.centre, self.most = median(self.kept), max(self.kept)
        elif len(logs) == 2 and self.most > self.least + SLOW_ROUND:
            # The median of two would follow the slow one. Both stay in the test for a difference.
            self.centre = self.least
        self.variance = variance_of_mean(self.kept)

    @classmethod
    def of(cls, seconds: Iterable[float]) -> "Rounds":
        """Build the statistics from each round's time in seconds."""
        return cls(list(map(math.log, seconds)))

    def is_clear_of(self, other: "Rounds") -> bool:
        """Tell whether two points' rounds lie so far apart that more cannot change their order."""
        return max(self.least - other.most, other.least - self.most) > SLOW_ROUND


class SizeComparison:
    """The comparison of a candidate with a baseline at one size. `lead` is the log speed-up."""

    __slots__ = ("baseline", "candidate", "lead", "rounds", "sign", "size")

    def __init__(self, size: int, baseline: Rounds, candidate: Rounds) -> None:
        self.size, self.baseline, self.candidate = size, baseline, candidate
        self.lead = baseline.centre - candidate.centre
        # Of the side that has fewer.
        self.rounds = min(len(baseline.logs), len(candidate.logs))
        # 1 for faster, -1 for slower, 0 for undecided.
        self.sign = self.sign_beyond(MARGIN)

    @property
    def speedup(self) -> float:
        """Return the ratio of the two medians that reports show, slow rounds included."""
        return math.exp(self.baseline.median - self.candidate.median)

    @property
    def span(self) -> tuple[float, float]:
        """Return the Hodges-Lehmann confidence interval for the log speed-up."""
        theirs, ours = self.baseline.kept, self.candidate.kept
        leads = sorted([a - b for a in theirs for b in ours])
        deviation = math.sqrt(len(leads) * (len(theirs) + len(ours) + 1) / 12)
        critical_u = max(0, int(len(leads) / 2 - SIZE_Z * deviation))
        return leads[critical_u], leads[-1 - critical_u]

    def sign_beyond(self, margin: float) -> int:
        """Return 1 if the candidate is faster by over `margin`, -1 if slower, and otherwise 0.

        The difference must also pass a one-sided Mann-Whitney U test.
        """
        # Rounds that do not overlap need no test.
        if self.lead > margin:
            return int(self.baseline.least > self.candidate.most or self.span[0] > 0)
        if self.lead < -margin:
            return -(self.baseline.most < self.candidate.least or self.span[1] < 0)
        return 0

    @property
    def is_equivalent(self) -> bool:
        """Tell whether the two sides are equivalent, by two one-sided tests (TOST)."""
        return self.rounds > 1 and max(map(abs, self.span)) <= MARGIN


def compare(baseline: Timings, candidate: Timings) -> list[SizeComparison]:
    """Check two mappings from size to times, and compare them at each size that both have."""
    return compare_rounds(_rounds(baseline, "baseline"), _rounds(candidate, "candidate"))


def compare_rounds(
    theirs: Mapping[int, Rounds], ours: Mapping[int, Rounds]
) -> list[SizeComparison]:
    """Compare a baseline's rounds with a candidate's at each common size, smallest first."""
    return [
        SizeComparison(size, theirs[size], ours[size])
        for size in sorted(theirs.keys() & ours.keys())
    ]


def compare_points(
    baseline: Mapping[int, Point], candidate: Mapping[int, Point]
) -> list[SizeComparison]:
    """Compare two series' points at each size that both have."""
    sides = baseline, candidate
    return compare(*({size: p.round_medians for size, p in side.items()} for side in sides))


def are_neighbours(size: int, other: int) -> bool:
    """Tell whether two sizes are at most `NEIGHBOUR_RATIO` times apart."""
    return size <= NEIGHBOUR_RATIO * other and other <= NEIGHBOUR_RATIO * size


def has_two_neighbours(curve: list[SizeComparison], i: int) -> bool:
    """Tell whether the sizes on both sides of position `i` are its neighbours."""
    return 0 < i < len(curve) - 1 and all(
        are_neighbours(curve[i].size, curve[j].size) for j in (i - 1, i + 1)
    )


def variance_of_mean(values: Collection[float]) -> float:
    """Return the squared standard error of the mean, which is zero for a single value."""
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
