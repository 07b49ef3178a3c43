"""Find the size from which one series stays faster than another. See docs/method.md."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from statistics import median

from arraybench.analysis.stats.outliers import without_outliers
from arraybench.analysis.stats.significance import GROUP_Z, pooled_noise, proven_signs
from arraybench.analysis.stats.size_comparison import (
    MARGIN,
    SizeComparison,
    Timings,
    compare,
    has_two_neighbours,
)

# Wins needed to claim a crossover where no size was shown to be slower.
_WINS_WITHOUT_A_LOSS = 3


class Outcome(StrEnum):
    """The possible results of comparing a series with a baseline over all sizes."""

    CROSSES = "crosses"
    ALWAYS = "always"
    NEVER = "never"
    MIXED = "mixed"
    TIE = "tie"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Crossover:
    """An outcome and, for `crosses`, the crossover's `size` and its interval from `low` to `high`.

    With one round there is a `size`, but no `low` or `high`.
    """

    outcome: Outcome
    size: int | None = None
    low: int | None = None
    high: int | None = None


def find_crossover(baseline: Timings, candidate: Timings) -> Crossover:
    """Find the size from which `candidate` stays faster than `baseline`.

    Each maps a size to its times in seconds, one per round. Sizes that either lacks are ignored,
    and the answer speaks of the measured range only.

    At five rounds the interval's nominal confidence level is 85 %, since each end passes a
    one-sided test at 7.5 %. The ends must also differ by a margin, so over 95 % of simulated
    intervals hold the truth. Neither figure allows for changes from one run to the next.
    """
    return SeriesComparison(compare(baseline, candidate)).crossover


class SeriesComparison:
    """The comparison of a candidate with a baseline over all the sizes that both have."""

    def __init__(self, steps: list[SizeComparison]) -> None:
        self.by_size = steps
        self._kept = without_outliers(steps)
        # The standard deviation of one round's log speed-up.
        self.noise = pooled_noise(self._kept)
        self._signs = proven_signs(self._kept, self.noise)
        # By size: 1 if the candidate is faster, -1 if slower, 0 if undecided. Outliers are absent.
        self.signs = {s.size: sign for s, sign in zip(self._kept, self._signs, strict=True)}

    @property
    def outliers(self) -> list[int]:
        """Return the sizes that were removed as outliers."""
        return [each.size for each in self.by_size if each.size not in self.signs]

    @property
    def last(self) -> SizeComparison:
        """Return the comparison at the largest size that is not an outlier."""
        return self._kept[-1]

    def ranges(self, sign: int) -> list[tuple[int, int]]:
        """Return the first and last size of each group of consecutive sizes with this sign."""
        groups = (list(sizes) for s, sizes in groupby(self.signs, self.signs.get) if s == sign)
        return [(sizes[0], sizes[-1]) for sizes in groups]

    @cached_property
    def crossover(self) -> Crossover:
        """Return the outcome, with the crossover interval if there is one."""
        steps, signs = self._kept, self._signs
        ahead = [sign > 0 or (sign == 0 and self._is_ahead(i)) for i, sign in enumerate(signs)]
        behind = [i for i, is_ahead in enumerate(ahead) if not is_ahead]
        wins = [i for i in range(max(behind, default=0), len(signs)) if signs[i] > 0]
        losses = [i for i, sign in enumerate(signs) if sign < 0]

        if not wins:
            return Crossover(self._outcome_without_a_last_win(ahead))
        if not losses:
            if not behind or signs[0] > 0:
                return Crossover(Outcome.ALWAYS)
            rise = median(steps[i].lead for i in wins) - median(steps[i].lead for i in behind)
            if len(wins) < _WINS_WITHOUT_A_LOSS or rise < GROUP_Z * self.noise:
                mostly = signs.count(1) > len(signs) / 2
                return Crossover(Outcome.ALWAYS if mostly else Outcome.UNKNOWN)

        lows, highs = ([i for i in end if steps[i].rounds > 1] for end in (losses or behind, wins))
        if not lows or not highs:
            return Crossover(
                Outcome.CROSSES, _interpolate(steps[max(losses or behind) : wins[0] + 1])
            )
        interval = _tightened([s for s in steps[lows[-1] : highs[0] + 1] if s.rounds > 1])
        return Crossover(
            Outcome.CROSSES, _interpolate(interval), interval[0].size, interval[-1].size
        )

    def _outcome_without_a_last_win(self, ahead: list[bool]) -> Outcome:
        if 1 in self._signs:
            return Outcome.MIXED
        # An advantage that the rounds leave undecided still rules out "never" and "tie".
        if not ahead or ahead[-1] or ahead.count(True) > 1:
            return Outcome.UNKNOWN
        if -1 in self._signs:
            return Outcome.NEVER
        is_tie = sum(each.is_equivalent for each in self._kept) > len(self._kept) / 2
        return Outcome.TIE if is_tie else Outcome.UNKNOWN

    def _is_ahead(self, i: int) -> bool:
        """Tell whether the median speed-up at a size and its two neighbours exceeds the margin."""
        reach = has_two_neighbours(self._kept, i)
        return median(each.lead for each in self._kept[i - reach : i + reach + 1]) > MARGIN


def _tightened(interval: list[SizeComparison]) -> list[SizeComparison]:
    """Move an end inward over sizes that pass at half the margin, down to one doubling.

    A narrower interval needs the whole margin at its ends, to outlast the drift between runs.
    """
    while len(interval) > 2 and interval[-1].size > 2 * interval[0].size:
        if interval[1].sign_beyond(MARGIN / 2) < 0:
            interval = interval[1:]
        elif interval[-2].sign_beyond(MARGIN / 2) > 0:
            interval = interval[:-1]
        else:
            break
    return interval


def _interpolate(interval: list[SizeComparison]) -> int:
    """Return the size at which the speed-up last passes 1, by log-log interpolation."""
    i = max((i for i, each in enumerate(interval[:-1]) if each.lead <= 0), default=None)
    if i is None:
        return round(math.sqrt(interval[0].size * interval[-1].size))
    below, above = interval[i], interval[i + 1]
    share = -below.lead / (above.lead - below.lead)
    return round(below.size * math.pow(above.size / below.size, share))
