"""From what size one series stays faster than another. docs/method.md gives the reasons."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from statistics import median

from arraybench.analysis.stats.outliers import without_outliers
from arraybench.analysis.stats.significance import has_risen, neighbours, proven_signs
from arraybench.analysis.stats.size_comparison import MARGIN, SizeComparison, Timings, compare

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


def find_crossover(baseline: Timings, candidate: Timings) -> Crossover:
    """Find the size from which `candidate` stays faster than `baseline`.

    Each maps a size to its times in seconds, one per round. Sizes that either lacks are ignored,
    and the answer speaks of the measured range only.
    """
    return SeriesComparison(compare(baseline, candidate)).crossover


class SeriesComparison:
    """A candidate against a baseline over all the sizes that both have."""

    def __init__(self, steps: list[SizeComparison]) -> None:
        self.steps = steps
        self._kept = without_outliers(steps)
        self._signs = proven_signs(self._kept)
        # 1 where the candidate is shown to be faster, -1 slower, 0 neither. Spikes are absent.
        self.signs = {s.size: sign for s, sign in zip(self._kept, self._signs, strict=True)}

    @property
    def spikes(self) -> list[int]:
        return [step.size for step in self.steps if step.size not in self.signs]

    @property
    def last(self) -> SizeComparison:
        return self._kept[-1]

    def ranges(self, sign: int) -> list[tuple[int, int]]:
        """The first and last size of each unbroken stretch with this sign."""
        stretches = (list(sizes) for s, sizes in groupby(self.signs, self.signs.get) if s == sign)
        return [(sizes[0], sizes[-1]) for sizes in stretches]

    @cached_property
    def crossover(self) -> Crossover:
        steps, signs = self._kept, self._signs
        ahead = [sign > 0 or (sign == 0 and self._leads(i)) for i, sign in enumerate(signs)]
        last_behind = max([i for i, is_ahead in enumerate(ahead) if not is_ahead], default=-1)
        wins = [i for i, sign in enumerate(signs) if sign > 0 and i > last_behind]
        losses = [i for i, sign in enumerate(signs) if sign < 0]

        if not wins:
            return Crossover(self._outcome_without_a_last_win(ahead))
        if last_behind < 0 or (not losses and signs[0] > 0):
            return Crossover(Outcome.ALWAYS)
        behind = [steps[i] for i in losses or range(last_behind + 1) if not ahead[i]]
        enough = losses or len(wins) >= _WINS_FROM_LEVEL
        if not enough or not has_risen(behind, [steps[i] for i in wins]):
            mostly = not losses and signs.count(1) > len(signs) / 2
            return Crossover(Outcome.ALWAYS if mostly else Outcome.UNKNOWN)

        bracket = _tightened(steps[losses[-1] if losses else last_behind : wins[0] + 1])
        size = _interpolate(bracket)
        if min(step.rounds for step in bracket) < 2:
            return Crossover(Outcome.CROSSES, size)
        return Crossover(Outcome.CROSSES, size, bracket[0].size, bracket[-1].size)

    def _outcome_without_a_last_win(self, ahead: list[bool]) -> Outcome:
        if 1 in self._signs:
            return Outcome.MIXED
        # A lead that the rounds leave unproven still forbids "never" and "tie".
        if not ahead or ahead[-1] or ahead.count(True) > 1:
            return Outcome.UNKNOWN
        if -1 in self._signs:
            return Outcome.NEVER
        level = sum(step.is_level for step in self._kept) > len(self._kept) / 2
        return Outcome.TIE if level else Outcome.UNKNOWN

    def _leads(self, i: int) -> bool:
        around = neighbours(self._kept, i)
        steps = (self._kept[i], *around) if len(around) == 2 else (self._kept[i],)
        return median(step.lead for step in steps) > MARGIN


def _tightened(bracket: list[SizeComparison]) -> list[SizeComparison]:
    """Once a crossover is proven, the sizes next to its ends need only show their side of it."""
    while len(bracket) > 2 and bracket[1].sign_beyond(MARGIN / 2) < 0:
        bracket = bracket[1:]
    while len(bracket) > 2 and bracket[-2].sign_beyond(MARGIN / 2) > 0:
        bracket = bracket[:-1]
    return bracket


def _interpolate(bracket: list[SizeComparison]) -> int:
    """Where the lead last passes zero, on a straight line in log-log space."""
    i = max((i for i, step in enumerate(bracket[:-1]) if step.lead <= 0), default=None)
    if i is None:
        return round(math.sqrt(bracket[0].size * bracket[-1].size))
    below, above = bracket[i], bracket[i + 1]
    share = -below.lead / (above.lead - below.lead)
    return round(below.size * math.pow(above.size / below.size, share))
