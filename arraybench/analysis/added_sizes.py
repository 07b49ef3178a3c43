"""Choose the sizes to add inside a crossover interval, so that further rounds narrow it."""

import math
from itertools import combinations
from statistics import NormalDist

from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import MARGIN, SIZE_Z, SizeComparison

# An interval whose ends are at most this far apart needs no more sizes.
NARROW = 1.5
# The rounds that a size is expected to have in the end.
_ROUNDS = 5
# Gains and costs are log ratios of widths. Reaching the width is worth as much again as a halving.
_REWARD = math.log(2)
# A new size must be expected to narrow the interval by a tenth, and an eighth step by a fifth.
_COST, _COST_OF_AN_EIGHTH = 0.1, 0.2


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
    curve = [each for each in comparison.by_size if each.size in signs]
    leads = {size: _final_lead(curve, size, comparison.noise) for size in sizes}
    needed = max(MARGIN, SIZE_Z * comparison.noise / math.sqrt(_ROUNDS))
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


def _final_lead(curve: list[SizeComparison], size: int, noise: float) -> NormalDist:
    """Predict the log speed-up at a size once it has all its rounds."""
    own = next((each for each in curve if each.size == size), None)
    done, so_far = (min(1, own.rounds / _ROUNDS), own.lead) if own else (0, 0)
    # The fit is about as uncertain as the new rounds. A normal distribution needs some spread.
    spread = noise * math.sqrt(2 * (1 - done) / _ROUNDS) + 0.01
    return NormalDist(done * so_far + (1 - done) * _fitted_lead(curve, size), spread)


def _fitted_lead(curve: list[SizeComparison], size: int) -> float:
    """Estimate the log speed-up at a size by local linear regression, over about one doubling."""
    total = sum_x = sum_y = sum_xx = sum_xy = 0.0
    for each in curve:
        x, y = math.log2(each.size / size), each.lead
        weight = each.rounds / (1 + x * x) ** 3
        total += weight
        sum_x, sum_xx = sum_x + weight * x, sum_xx + weight * x * x
        sum_y, sum_xy = sum_y + weight * y, sum_xy + weight * x * y
    return (sum_y * sum_xx - sum_x * sum_xy) / (total * sum_xx - sum_x * sum_x)
