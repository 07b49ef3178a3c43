"""From what size one series stays faster than another. docs/method.md gives the reasons."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from numbers import Real
from statistics import median

from arraybench.errors import InputError

Timings = Mapping[int, Iterable[float]]

# Leads are natural logarithms of speed-ups. One under 10 % is no reason to change library.
_MARGIN = math.log(1.1)
# The share of pairs of rounds that may disagree: all that one slow round in five can cause.
_DISSENT = 0.2
# Sizes further apart than this say nothing about each other.
_NEIGHBOUR_RATIO = 2.5
# Wins needed to claim a crossover where no size was shown to be slower.
_WINS_FROM_LEVEL = 3


class Outcome(StrEnum):
    CROSSES = "crosses"
    ALWAYS = "always"
    NEVER = "never"
    MIXED = "mixed"
    TIE = "tie"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Crossover:
    """`size`, `low` and `high` are set for `crosses` only; one round gives no `low` or `high`."""

    outcome: Outcome
    size: int | None = None
    low: int | None = None
    high: int | None = None


@dataclass(frozen=True)
class Step:
    """The comparison at one size: the median lead, and the range that most rounds agree on."""

    size: int
    lead: float
    least: float
    most: float
    rounds: int

    @property
    def speedup(self) -> float:
        return math.exp(self.lead)

    @property
    def sign(self) -> int:
        """1 for faster, -1 for slower, 0 for undecided."""
        faster = self.lead > _MARGIN and self.least > 0
        slower = self.lead < -_MARGIN and self.most < 0
        return faster - slower

    @property
    def is_level(self) -> bool:
        return self.rounds > 1 and self.least >= -_MARGIN and self.most <= _MARGIN


def find_crossover(baseline: Timings, candidate: Timings) -> Crossover:
    """Find the size from which `candidate` stays faster than `baseline`.

    Each maps a size to its times in seconds, one per round. Sizes that either lacks are ignored,
    and the answer speaks of the measured range only.
    """
    return crossover_of(compare(baseline, candidate))


def compare(baseline: Timings, candidate: Timings) -> list[Step]:
    theirs, ours = _logarithms(baseline, "baseline"), _logarithms(candidate, "candidate")
    steps = []
    for size in sorted(theirs.keys() & ours.keys()):
        leads = sorted(a - b for a in theirs[size] for b in ours[size])
        dissent = int(len(leads) * _DISSENT)
        lead = median(theirs[size]) - median(ours[size])
        rounds = min(len(theirs[size]), len(ours[size]))
        steps.append(Step(size, lead, leads[dissent], leads[-1 - dissent], rounds))
    return steps


def crossover_of(steps: list[Step]) -> Crossover:
    signs = _signs(steps)
    ahead = [
        sign > 0 or (sign == 0 and _smoothed(steps, i) > _MARGIN) for i, sign in enumerate(signs)
    ]
    last_behind = max((i for i, is_ahead in enumerate(ahead) if not is_ahead), default=-1)
    wins = [i for i, sign in enumerate(signs) if sign > 0 and i > last_behind]
    losses = [i for i, sign in enumerate(signs) if sign < 0]

    if not wins:
        if 1 in signs:
            return Crossover(Outcome.MIXED)
        if losses and not ahead[-1]:
            return Crossover(Outcome.NEVER)
        level = not losses and sum(step.is_level for step in steps) > len(steps) / 2
        return Crossover(Outcome.TIE if level and not ahead[-1] else Outcome.UNKNOWN)
    if last_behind < 0:
        return Crossover(Outcome.ALWAYS)
    if not losses and signs[0] > 0:
        return Crossover(Outcome.ALWAYS)
    if not losses and len(wins) < _WINS_FROM_LEVEL:
        return Crossover(Outcome.UNKNOWN)

    bracket = steps[losses[-1] if losses else last_behind : wins[0] + 1]
    size = _interpolate(bracket)
    if min(step.rounds for step in bracket) < 2:
        return Crossover(Outcome.CROSSES, size)
    return Crossover(Outcome.CROSSES, size, bracket[0].size, bracket[-1].size)


def winning_ranges(steps: list[Step]) -> list[tuple[int, int]]:
    """The first and last size of each unbroken stretch in which the candidate is faster."""
    stretches = groupby(zip(_signs(steps), steps, strict=True), key=lambda pair: pair[0] > 0)
    sizes = ([step.size for _, step in stretch] for faster, stretch in stretches if faster)
    return [(each[0], each[-1]) for each in sizes]


def _logarithms(timings: Timings, name: str) -> dict[int, list[float]]:
    logarithms = {}
    for size, times in timings.items():
        values = list(times) if isinstance(times, Iterable) else [None]
        if not all(isinstance(v, Real) and 0 < v < math.inf for v in (size, *values)):
            raise InputError(
                f"the {name} has {size!r}: {times!r}; give each positive size a list of "
                "positive, finite seconds, one per round, and leave out unmeasured sizes"
            )
        if values:
            logarithms[size] = [math.log(value) for value in values]
    return logarithms


def _neighbours(steps: list[Step], i: int) -> list[Step]:
    return [
        steps[j]
        for j in (i - 1, i + 1)
        if 0 <= j < len(steps)
        and max(steps[i].size, steps[j].size)
        <= _NEIGHBOUR_RATIO * min(steps[i].size, steps[j].size)
    ]


def _smoothed(steps: list[Step], i: int) -> float:
    around = _neighbours(steps, i)
    return median(step.lead for step in (steps[i], *around)) if len(around) == 2 else steps[i].lead


def _signs(steps: list[Step]) -> list[int]:
    return [step.sign if _is_confirmed(steps, i) else 0 for i, step in enumerate(steps)]


def _is_confirmed(steps: list[Step], i: int) -> bool:
    """A spike is a size that no neighbour agrees with and that the curve was not heading for."""
    sign, around = steps[i].sign, _neighbours(steps, i)
    if not around or len(steps) < 3 or any(step.sign == sign for step in around):
        return True
    if len(around) == 2:
        return False
    toward = 1 if around[0].size > steps[i].size else -1
    beyond = i + 2 * toward
    return 0 <= beyond < len(steps) and sign * (around[0].lead - steps[beyond].lead) > _MARGIN


def _interpolate(bracket: list[Step]) -> int:
    """Where the lead last passes zero, on a straight line in log-log space."""
    i = max((i for i, step in enumerate(bracket[:-1]) if step.lead <= 0), default=None)
    if i is None:
        return round(math.sqrt(bracket[0].size * bracket[-1].size))
    below, above = bracket[i], bracket[i + 1]
    share = -below.lead / (above.lead - below.lead)
    return round(below.size * math.pow(above.size / below.size, share))
