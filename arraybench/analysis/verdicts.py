"""Each backend's crossover against NumPy and against the best of the CPU."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from arraybench.analysis.crossover import Crossover, Step, compare, crossover_of
from arraybench.results.model import BackendInfo, Key, Point, Run, Status

NUMPY = "numpy"
BEST_CPU = "best-cpu"
BASELINES = (NUMPY, BEST_CPU)


class Series(NamedTuple):
    backend: str
    kernel: str
    dtype: str
    mode: str

    @classmethod
    def of(cls, key: Key) -> "Series":
        return cls(key.backend, key.kernel, key.dtype, key.mode)


@dataclass(frozen=True)
class Verdict:
    series: Series
    baseline: str
    crossover: Crossover
    steps: list[Step]
    # None where no single run holds both sides.
    run: str | None
    slow_path: bool


@dataclass(frozen=True)
class Findings:
    """What is known of one machine: the newest of each point, and the verdicts."""

    runs: list[Run]
    backends: dict[str, BackendInfo]
    points: dict[Key, Point]
    run_of: dict[Key, str]
    verdicts: list[Verdict]

    @property
    def machine(self) -> str:
        return self.runs[-1].header.machine.name

    def by_series(self) -> dict[Series, dict[int, Point]]:
        """Each series' points by size, smallest first."""
        series: dict[Series, dict[int, Point]] = defaultdict(dict)
        for key in sorted(self.points):
            series[Series.of(key)][key.size] = self.points[key]
        return series


def analyse(runs: Iterable[Run]) -> list[Findings]:
    """One entry per machine. Of `runs`, later ones take precedence."""
    by_machine = defaultdict(list)
    for run in runs:
        by_machine[run.header.machine.name].append(run)
    return [_findings(by_machine[name]) for name in sorted(by_machine)]


def _findings(runs: list[Run]) -> Findings:
    backends = {name: info for run in runs for name, info in run.backends.items()}
    points = {key: point for run in runs for key, point in run.points.items()}
    run_of = {key: run.header.id for run in runs for key in run.points}

    verdicts: dict[tuple[Series, str], Verdict] = {}
    for run in reversed(runs):
        for verdict in _verdicts(run.points, run.backends, run.header.id):
            verdicts.setdefault((verdict.series, verdict.baseline), verdict)
    if len(runs) > 1:
        for verdict in _verdicts(points, backends, None):
            verdicts.setdefault((verdict.series, verdict.baseline), verdict)

    # An old verdict must not outlive the news that the kernel is now wrong.
    ranked = {Series.of(key) for key, point in points.items() if point.status is Status.OK}
    current = [verdict for verdict in verdicts.values() if verdict.series in ranked]
    used = {*run_of.values(), *(verdict.run for verdict in current), runs[-1].header.id}
    return Findings(
        [run for run in runs if run.header.id in used], backends, points, run_of, current
    )


def _verdicts(
    points: dict[Key, Point], backends: dict[str, BackendInfo], run: str | None
) -> Iterator[Verdict]:
    ranked: dict[Series, dict[int, Point]] = defaultdict(dict)
    on_cpu: dict[tuple[str, str, int], list[Point]] = defaultdict(list)
    for key, point in points.items():
        if point.status is Status.OK and point.rounds:
            ranked[Series.of(key)][key.size] = point
            if backends[key.backend].device == "cpu":
                on_cpu[point.computation, key.dtype, key.size].append(point)

    for series, ours in ranked.items():
        if series.backend == NUMPY:
            continue
        best = {}
        for size, point in ours.items():
            rivals = on_cpu[point.computation, series.dtype, size]
            if others := [rival for rival in rivals if rival.key.backend != series.backend]:
                best[size] = min(others, key=lambda rival: rival.median_s or 0.0)
        same_kernel = ranked.get(series._replace(backend=NUMPY, mode="resident"), {})
        for baseline, theirs in ((NUMPY, same_kernel), (BEST_CPU, best)):
            if steps := compare(_timings(theirs), _timings(ours)):
                at_top = theirs[steps[-1].size].key
                slow_path = series.dtype in backends[at_top.backend].slow_dtypes
                yield Verdict(series, baseline, crossover_of(steps), steps, run, slow_path)


def _timings(points: dict[int, Point]) -> dict[int, list[float]]:
    return {size: point.round_medians for size, point in points.items()}
