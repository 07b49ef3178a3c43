"""Discard the wins and losses that could be chance. Among twenty sizes, some pass by luck."""

import math
from itertools import pairwise
from statistics import median

from arraybench.analysis.stats.size_comparison import (
    SIZE_Z,
    SizeComparison,
    are_neighbours,
    has_two_neighbours,
)

# The critical value for a group of sizes, in standard errors.
GROUP_Z = 2.0
# The noise of a time cannot be measured from one round, so this much is assumed.
_ASSUMED_NOISE = 0.08


def pooled_noise(curve: list[SizeComparison]) -> float:
    """Return the standard deviation of one round's log speed-up, as the median over all sizes."""
    repeated = (each for each in curve if each.rounds > 1)
    variances = [(s.baseline.variance + s.candidate.variance) * s.rounds for s in repeated]
    return math.sqrt(median(variances or [2 * _ASSUMED_NOISE**2]))


def proven_signs(curve: list[SizeComparison], noise: float) -> list[int]:
    """Return each size's sign, or 0 if the noise could explain it, alone or with its group."""
    scaled = [each.sign * each.lead * math.sqrt(each.rounds) for each in curve]
    signs = [0] * len(curve)
    for group in _groups(curve, [i for i, lead in enumerate(scaled) if lead > SIZE_Z * noise]):
        # A slow process shifts all sizes at once, so the first term does not shrink with their
        # number. The second is how far the luckiest group strays when the sizes are independent.
        by_chance = noise * (GROUP_Z + math.sqrt(2 * math.log(len(curve)) / len(group)))
        is_lone = len(group) == 1 and has_two_neighbours(curve, group[0])
        if not is_lone and sum(scaled[i] for i in group) / len(group) > by_chance:
            for i in group:
                signs[i] = curve[i].sign
    return signs


def _groups(curve: list[SizeComparison], places: list[int]) -> list[list[int]]:
    """Split positions into groups of one sign. Undecided sizes between neighbours split none."""
    groups = [places[:1]] if places else []
    for a, b in pairwise(places):
        is_near = b == a + 1 or are_neighbours(curve[a].size, curve[b].size)
        if curve[a].sign != curve[b].sign or not is_near:
            groups.append([])
        groups[-1].append(b)
    return groups
