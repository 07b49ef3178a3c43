"""Compare each series with two baselines: NumPy, and the fastest other CPU backend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from arraybench.analysis.crossover import Crossover, SeriesComparison
from arraybench.analysis.stats.size_comparison import Rounds, SizeComparison, compare_rounds
from arraybench.modes import CPU, RESIDENT
from arraybench.results.model import BackendInfo, Key, Point, Run, Series
from arraybench.results.work import KernelTraits

NUMPY = "numpy"
BEST_CPU = "best-cpu"
BASELINES = (NUMPY, BEST_CPU)


@dataclass(frozen=True)
class Verdict:
    """The comparison of one series with one baseline, and the points that it rests on."""

    series: Series
    baseline: str
    comparison: SeriesComparison
    # The candidate's and the baseline's points, by size.
    ours: dict[int, Point]
    theirs: dict[int, Point]
    # The run's id, or None if no single run holds both sides.
    run: str | None
    slow_path: bool

    @property
    def crossover(self) -> Crossover:
        """Return the outcome, with the crossover interval if there is one."""
        return self.comparison.crossover

    @property
    def by_size(self) -> list[SizeComparison]:
        """Return the comparison at each size that both sides have, outliers included."""
        return self.comparison.by_size


def by_series_and_baseline(verdicts: Iterable[Verdict]) -> dict[Series, dict[str, Verdict]]:
    """Index verdicts by their series, and then by their baseline."""
    found: dict[Series, dict[str, Verdict]] = defaultdict(dict)
    for verdict in verdicts:
        found[verdict.series][verdict.baseline] = verdict
    return found


def verdicts_of(run: Run) -> Iterator[Verdict]:
    """Yield every verdict that this run alone supports."""
    return verdicts_among(run.points, run.backends, run.header.id, run.header.kernels)


def verdicts_among(
    points: dict[Key, Point],
    backends: dict[str, BackendInfo],
    run: str | None,
    kernels: dict[str, KernelTraits],
) -> Iterator[Verdict]:
    """Yield the verdict of each ranked series in `points` against each baseline."""
    ranked: dict[Series, dict[int, Point]] = defaultdict(dict)
    on_cpu: dict[tuple[str, str, int], list[Point]] = defaultdict(list)
    rounds: dict[Key, Rounds] = {}
    for key, point in points.items():
        if point.is_ranked:
            ranked[Series.of(key)][key.size] = point
            rounds[key] = Rounds.of(point.round_medians)
            if backends[key.backend].device == CPU:
                on_cpu[point.computation, key.dtype, key.size].append(point)
    for cpu_points in on_cpu.values():
        cpu_points.sort(key=lambda other: other.median_s or 0.0)

    def rounds_of(side: dict[int, Point]) -> dict[int, Rounds]:
        return {size: rounds[point.key] for size, point in side.items()}

    for series, ours in ranked.items():
        if series.backend == NUMPY or backends[series.backend].devices:
            continue
        # A reduced-precision kernel replaces the exact one, so the exact one is its baseline.
        exact = kernels[series.kernel].exact if series.kernel in kernels else None
        best = {}
        for size, point in ours.items():
            for other in on_cpu[(*(exact or (point.computation, series.dtype)), size)]:
                if other.key.backend != series.backend:
                    best[size] = other
                    break
        same_kernel = ranked.get(Series(NUMPY, *(exact or series[1:3]), RESIDENT), {})
        for baseline, theirs in ((NUMPY, same_kernel), (BEST_CPU, best)):
            if steps := compare_rounds(rounds_of(theirs), rounds_of(ours)):
                at_top = theirs[steps[-1].size].key
                slow_path = at_top.dtype in backends[at_top.backend].slow_dtypes
                yield Verdict(
                    series, baseline, SeriesComparison(steps), ours, theirs, run, slow_path
                )
