"""Discard the wins and losses that could be chance. Among twenty sizes, some pass by luck."""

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

# Thresholds in standard errors. A group's grows with the number of sizes, to 5.5 for 23.
_GROUP_T = 2.7
_GROUP_Z_BY_LOG_SIZES = 0.9
_RISE_Z = 7.0
# The noise of a point with one round cannot be measured, so this much is assumed.
_ASSUMED_NOISE = 0.08


def proven_signs(curve: list[SizeComparison]) -> list[int]:
    """Return each size's sign, or 0 if its group of consecutive equal signs could be chance."""
    signs: list[int] = []
    if not curve:
        return signs
    errors = _GROUP_T + _GROUP_Z_BY_LOG_SIZES * math.log(len(curve))
    by_chance = errors * math.sqrt(_variance_of_lead(curve))
    for sign, group in groupby(curve, key=attrgetter("sign")):
        streak = list(group)
        lone = len(streak) == 1 and _is_lone(curve, len(signs))
        is_kept = sign != 0 and not lone and _is_beyond_chance(streak, by_chance)
        signs += [sign if is_kept else 0] * len(streak)
    return signs


def has_risen(before: list[SizeComparison], after: list[SizeComparison]) -> bool:
    """Tell whether the mean log speed-up rises from `before` to `after` by 7 standard errors."""
    rise = fmean(each.lead for each in after) - fmean(each.lead for each in before)
    noise = _variance_of_lead([*before, *after])
    return rise > _RISE_Z * math.sqrt(noise * (1 / len(before) + 1 / len(after)))


def neighbours(curve: list[SizeComparison], i: int) -> list[SizeComparison]:
    """Return the comparisons on either side of position `i` whose sizes are its neighbours."""
    beside = (curve[j] for j in (i - 1, i + 1) if 0 <= j < len(curve))
    return [each for each in beside if are_neighbours(each.size, curve[i].size)]


def _is_lone(curve: list[SizeComparison], i: int) -> bool:
    return len(neighbours(curve, i)) == 2


def _is_beyond_chance(streak: list[SizeComparison], by_chance: float) -> bool:
    lead = abs(fmean([each.lead for each in streak]))
    if lead <= by_chance / math.sqrt(len(streak)):
        return False
    # A process can be fast or slow at all sizes at once, so the rounds' averages must differ too.
    sides = [each.baseline for each in streak], [each.candidate for each in streak]
    if lead > _GROUP_T * math.hypot(*map(_error_bound, sides)):
        return True
    variance = sum(variance_of_mean(_round_averages(side)) for side in sides)
    return lead > _GROUP_T * math.sqrt(variance)


def _error_bound(points: list[Rounds]) -> float:
    """Return a quick upper bound on the standard error of the points' per-round averages."""
    return max([point.most - point.least for point in points])


def _variance_of_lead(curve: list[SizeComparison]) -> float:
    return median([_variance(each.baseline) + _variance(each.candidate) for each in curve])


def _variance(side: Rounds) -> float:
    return side.variance if len(side.logs) > 1 else _ASSUMED_NOISE**2


def _round_averages(points: list[Rounds]) -> list[float]:
    deviations = defaultdict(list)
    for point in points:
        for position, value in point.kept.items():
            deviations[position].append(value - point.centre)
    return [fmean(values) for values in deviations.values()]
