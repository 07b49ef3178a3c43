"""Find the size from which a call costs less money on a GPU machine than on a CPU machine."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.queueing import verdicts_for_totals
from arraybench.analysis.stats.size_comparison import compare
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU
from arraybench.results.model import Point

_HOUR_S = 3600


@dataclass(frozen=True)
class Prices:
    """The hourly price of each whole machine."""

    cpu: float
    gpu: float
    currency: str = ""


@dataclass(frozen=True)
class CostComparison:
    """A GPU verdict, and the same comparison made in money."""

    verdict: Verdict
    # The verdict's comparison, with each time multiplied by its machine's price.
    comparison: SeriesComparison
    # The cost of one call among many, at the last size of that comparison.
    cpu_cost: float
    gpu_cost: float


def compare_costs(findings: Findings, prices: Prices) -> Iterator[CostComparison]:
    """Yield each GPU verdict's comparison in money.

    The CPU machine is assumed to have the cores that were measured beside the GPU.
    """

    def costs(points: dict[int, Point], price: float) -> dict[int, list[float]]:
        return {n: [s * price / _HOUR_S for s in each.round_medians] for n, each in points.items()}

    for verdict in verdicts_for_totals(findings):
        if findings.backends[verdict.series.backend].device == CPU:
            continue
        sides = (verdict.theirs, prices.cpu), (verdict.ours, prices.gpu)
        in_cost = SeriesComparison(compare(*(costs(*side) for side in sides)))
        size = in_cost.last.size
        at_last = ((each[size].median_s or 0.0) * price / _HOUR_S for each, price in sides)
        yield CostComparison(verdict, in_cost, *at_last)
