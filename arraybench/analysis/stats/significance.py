"""Which wins and losses are more than chance. Among twenty sizes, some always look decided."""

import math
from collections import defaultdict
from itertools import groupby
from operator import attrgetter
from statistics import fmean, median

from arraybench.analysis.stats.size_comparison import (
    Rounds,
    SizeComparison,
    are_neighbours,
    variance_of_mean,
)

# In standard errors. A stretch needs more, the more sizes it was picked from: 5.5 among 23.
_STRETCH_T = 2.7
_STRETCH_Z_BY_LOG_SIZES = 0.9
_RISE_Z = 7.0
# One round shows no noise, which does not mean that it has none.
_ASSUMED_NOISE = 0.08


def proven_signs(steps: list[SizeComparison]) -> list[int]:
    """Each step's sign, or 0 where its stretch of like sizes does not stand."""
    signs: list[int] = []
    if not steps:
        return signs
    errors = _STRETCH_T + _STRETCH_Z_BY_LOG_SIZES * math.log(len(steps))
    by_chance = errors * math.sqrt(_variance_of_lead(steps))
    for sign, group in groupby(steps, key=attrgetter("sign")):
        stretch = list(group)
        lone = len(stretch) == 1 and _is_lone(steps, len(signs))
        stands = sign != 0 and not lone and _is_beyond_chance(stretch, by_chance)
        signs += [sign if stands else 0] * len(stretch)
    return signs


def has_risen(before: list[SizeComparison], after: list[SizeComparison]) -> bool:
    """Whether the lead is higher `after` than `before` by far more than the rounds scatter."""
    rise = fmean(step.lead for step in after) - fmean(step.lead for step in before)
    noise = _variance_of_lead([*before, *after])
    return rise > _RISE_Z * math.sqrt(noise * (1 / len(before) + 1 / len(after)))


def neighbours(steps: list[SizeComparison], i: int) -> list[SizeComparison]:
    beside = (steps[j] for j in (i - 1, i + 1) if 0 <= j < len(steps))
    return [step for step in beside if are_neighbours(step.size, steps[i].size)]


def _is_lone(steps: list[SizeComparison], i: int) -> bool:
    return len(neighbours(steps, i)) == 2


def _is_beyond_chance(stretch: list[SizeComparison], by_chance: float) -> bool:
    lead = abs(fmean([step.lead for step in stretch]))
    if lead <= by_chance / math.sqrt(len(stretch)):
        return False
    # A process can be fast or slow at all sizes at once, so the rounds' averages must differ too.
    sides = [step.baseline for step in stretch], [step.candidate for step in stretch]
    if lead > _STRETCH_T * math.hypot(*map(_most_error, sides)):
        return True
    variance = sum(variance_of_mean(_round_averages(side)) for side in sides)
    return lead > _STRETCH_T * math.sqrt(variance)


def _most_error(points: list[Rounds]) -> float:
    """A quick bound on the standard error of their rounds' averages."""
    return max([point.most - point.least for point in points])


def _variance_of_lead(steps: list[SizeComparison]) -> float:
    return median([_variance(step.baseline) + _variance(step.candidate) for step in steps])


def _variance(side: Rounds) -> float:
    return side.variance if len(side.logs) > 1 else _ASSUMED_NOISE**2


def _round_averages(points: list[Rounds]) -> list[float]:
    deviations = defaultdict(list)
    for point in points:
        for position, value in point.kept.items():
            deviations[position].append(value - point.centre)
    return [fmean(values) for values in deviations.values()]
