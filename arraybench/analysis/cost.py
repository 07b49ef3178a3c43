"""From what size a GPU's machine also costs less for a call than a CPU's."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import compare
from arraybench.analysis.verdicts import Findings
from arraybench.results.model import Point

_HOUR_S = 3600


@dataclass(frozen=True)
class Prices:
    """Of an hour of each whole machine."""

    cpu: float
    gpu: float
    currency: str = ""


@dataclass(frozen=True)
class CostComparison:
    verdict: Verdict
    # The verdict's contest, in money for time.
    contest: SeriesComparison
    # Of one call at the last size of that contest.
    cpu_cost: float
    gpu_cost: float


def compare_costs(findings: Findings, prices: Prices) -> Iterator[CostComparison]:
    """The CPU's machine is taken to have the cores that were measured beside the GPU."""

    def costs(points: dict[int, Point], price: float) -> dict[int, list[float]]:
        return {n: [s * price / _HOUR_S for s in each.round_medians] for n, each in points.items()}

    for verdict in findings.gpu_verdicts:
        sides = (verdict.theirs, prices.cpu), (verdict.ours, prices.gpu)
        contest = SeriesComparison(compare(*(costs(*side) for side in sides)))
        size = contest.last.size
        at_last = ((each[size].median_s or 0.0) * price / _HOUR_S for each, price in sides)
        yield CostComparison(verdict, contest, *at_last)
