"""Choose the sizes to add inside a crossover interval, so that further rounds narrow it."""

import math
from itertools import combinations
from statistics import NormalDist

import numpy as np

from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.significance import CRITICAL_Z
from arraybench.analysis.stats.size_comparison import MARGIN, SizeComparison

# An interval whose ends are at most this far apart needs no more sizes.
NARROW = 1.5
# The rounds that a size is expected to have in the end.
_ROUNDS = 5
# Gains and costs are log ratios of widths. Reaching the width is worth as much again as a halving.
_REWARD = math.log(2)
# A new size must be expected to narrow the interval by a tenth, and an eighth step by more.
_COST, _COST_OF_AN_EIGHTH = 0.1, 0.25


def sizes_to_add(comparison: SeriesComparison, width: float = NARROW) -> list[int]:
    """List the one or two sizes to measure next, or none if no size is likely to repay its cost.

    Each pair of sizes in the interval is scored by the chance that it will enclose the crossover,
    times how much narrower it is. Sizes that are still being measured compete at no cost.
    """
    found, signs = comparison.crossover, comparison.signs
    if found.size is None:
        return []
    # Where no size is slower, an interval starts at a size that is merely not ahead.
    has_a_loss = -1 in signs.values()
    low = found.low or max(n for n in signs if n <= found.size and signs[n] == -has_a_loss)
    high = found.high or min(n for n in signs if n >= found.size and signs[n] > 0)
    if high <= width * low:
        return []

    costs = _grid(low, high) | {n: 0.0 for n in signs if low <= n <= high}
    sizes = sorted(costs.keys() - comparison.outliers)
    leads = dict(zip(sizes, _final_leads(comparison, sizes), strict=True))
    needed = max(MARGIN, CRITICAL_Z * comparison.noise / math.sqrt(_ROUNDS))
    slower = {n: lead.cdf(-needed if has_a_loss else MARGIN) for n, lead in leads.items()}
    faster = {n: 1 - lead.cdf(needed) for n, lead in leads.items()}

    def score(pair: tuple[int, int]) -> float:
        a, b = pair
        gain = math.log(high / low / max(b / a, width)) + _REWARD * (b <= width * a)
        return slower[a] * faster[b] * gain - costs[a] - costs[b]

    return [size for size in max(combinations(sizes, 2), key=score) if size not in signs]


def _grid(low: int, high: int) -> dict[int, float]:
    """Return the cost of each size between two that has at most four binary digits.

    Backends share NumPy's points on one grid, and odd sides slow a matrix product.
    """
    return {
        size: _COST if eighths % 2 == 0 else _COST_OF_AN_EIGHTH
        for power in range(low.bit_length() - 1, high.bit_length())
        for eighths in range(8, 16)
        if (eighths << power) % 8 == 0 and low < (size := (eighths << power) // 8) < high
    }


def _final_leads(comparison: SeriesComparison, sizes: list[int]) -> list[NormalDist]:
    """Predict the log speed-up at each size once it has all its rounds.

    The rounds still to come are predicted by local linear regression, over about one doubling.
    """
    curve = {each.size: each for each in comparison.by_size if each.size in comparison.signs}
    leads = {size: _lead_so_far(each) for size, each in curve.items()}
    x = np.log2(np.array(list(curve), float) / np.array(sizes, float)[:, None])
    weights = np.array([each.rounds for each in curve.values()]) / (1 + x**2) ** 3
    # A weighted least-squares line's value at x = 0 is a weighted mean of the points.
    weights *= (weights * x**2).sum(1, keepdims=True) - x * (weights * x).sum(1, keepdims=True)
    predictions = []
    for size, fitted in zip(sizes, weights @ list(leads.values()) / weights.sum(1), strict=True):
        done = min(1, curve[size].rounds / _ROUNDS) if size in curve else 0
        # The fit is about as uncertain as the new rounds. A normal distribution needs some spread.
        spread = comparison.noise * math.sqrt(2 * (1 - done) / _ROUNDS) + 0.01
        predictions.append(NormalDist(done * leads.get(size, 0) + (1 - done) * fitted, spread))
    return predictions


def _lead_so_far(step: SizeComparison) -> float:
    """Return the log speed-up, from the faster of two rounds, since their median may be slow."""
    return step.lead if step.rounds > 2 else step.baseline.least - step.candidate.least
