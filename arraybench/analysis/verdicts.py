"""Combine all of a machine's runs into its current verdicts and rankings."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from arraybench.analysis.baselines import Verdict, verdicts_among, verdicts_of
from arraybench.analysis.ceilings import Ceilings, Speed, without_impossible
from arraybench.analysis.coverage import runs_not_repeated, times_of
from arraybench.analysis.overall import Overall, overall_rankings
from arraybench.analysis.ranking import Ranking, rank, rank_each_kernel
from arraybench.modes import CPU
from arraybench.results.model import BackendInfo, Key, Origin, Point, Run, Series
from arraybench.results.work import KernelTraits


@dataclass(frozen=True)
class Findings:
    """The results for one machine: the newest measurement of each point, and the verdicts."""

    # The runs are whole, even where only some of their points were selected.
    runs: list[Run]
    backends: dict[str, BackendInfo]
    kernels: dict[str, KernelTraits]
    points: dict[Key, Point]
    run_of: dict[Key, str]
    verdicts: list[Verdict]
    rankings: list[Ranking]
    # Separate rankings of the kernels that share their computation with others.
    kernel_rankings: list[Ranking] = field(default_factory=list)
    overall: list[Overall] = field(default_factory=list)

    @property
    def machine(self) -> str:
        """Return the machine's name."""
        return self.runs[-1].header.machine.name

    @property
    def threads_asked(self) -> int | None:
        """Return the runs' `--threads`, or None if it was not given."""
        return self.runs[-1].header.threads_asked

    @property
    def origin(self) -> Origin | None:
        """Return where the user's functions came from, or None for built-in kernels."""
        return self.runs[-1].header.origin

    @property
    def gpu_verdicts(self) -> list[Verdict]:
        """Return the verdicts whose candidate runs on a GPU."""
        return [v for v in self.verdicts if self.backends[v.series.backend].device != CPU]

    def run(self, key: Key) -> Run:
        """Return the run that a point comes from."""
        return next(run for run in self.runs if run.header.id == self.run_of[key])

    @cached_property
    def ceilings(self) -> dict[str, Ceilings]:
        """Return each run's ceilings, by the run's id."""
        return {run.header.id: Ceilings(run) for run in self.runs}

    @cached_property
    def speeds(self) -> dict[Key, Speed]:
        """Return each point's speed, compared with the ceilings of its own run."""
        speeds = {
            key: self.ceilings[self.run_of[key]].speed_of(p) for key, p in self.points.items()
        }
        return {key: speed for key, speed in speeds.items() if speed}

    def by_series(self) -> dict[Series, dict[int, Point]]:
        """Return each series' points by size, smallest first."""
        series: dict[Series, dict[int, Point]] = defaultdict(dict)
        for key in sorted(self.points):
            series[Series.of(key)][key.size] = self.points[key]
        return series

    def narrowed(self, holds: Callable[[Key], bool]) -> "Findings":
        """Keep only the points whose key `holds`, without recomputing verdicts or rankings."""
        points = {key: point for key, point in self.points.items() if holds(key)}
        series = {Series.of(key) for key in points}
        cases = {(point.computation, key.dtype, key.mode) for key, point in points.items()}
        kernels = {(key.kernel, key.dtype, key.mode) for key in points}
        return replace(
            self,
            points=points,
            verdicts=[verdict for verdict in self.verdicts if verdict.series in series],
            rankings=[r for r in self.rankings if (r.computation, r.dtype, r.mode) in cases],
            kernel_rankings=[
                r for r in self.kernel_rankings if (r.kernel, r.dtype, r.mode) in kernels
            ],
            overall=[
                each
                for each in self.overall
                if all((kernel, each.dtype, each.mode) in kernels for kernel in each.sizes)
            ],
        )


def analyse(runs: Iterable[Run], holds: Callable[[Key], bool] = lambda key: True) -> list[Findings]:
    """Return the findings for each group of runs that `group_of` forms.

    Only the points whose key `holds` are used. Where runs repeat a point, the later one counts.
    """
    groups = defaultdict(list)
    for run in runs:
        groups[group_of(run)].append(without_impossible(run))
    return [_findings(groups[group], holds) for group in sorted(groups)]


def group_of(run: Run) -> tuple[str, int, str, str]:
    """Return a run's group: its machine, `--threads`, user's file and kind of split device."""
    header = run.header
    split = (info.device for info in run.backends.values() if info.devices)
    return (
        header.machine.name,
        header.threads_asked or 0,
        header.origin.file if header.origin else "",
        next(split, ""),
    )


def _findings(whole: list[Run], holds: Callable[[Key], bool]) -> Findings:
    newest = {key.kernel: _digest(run) for run in whole for key in run.points}

    def counts(key: Key, run: Run) -> bool:
        """Tell whether a point is selected, and is of the newest version of its function."""
        return holds(key) and newest[key.kernel] == _digest(run)

    runs = [replace(r, points={k: p for k, p in r.points.items() if counts(k, r)}) for r in whole]
    runs = [runs[i] for i in runs_not_repeated([times_of(run.points) for run in runs])]
    backends = {name: info for run in runs for name, info in run.backends.items()}
    points = {key: point for run in runs for key, point in run.points.items()}
    kernels = {key.kernel: run.traits(key.kernel) for run in runs for key in run.points}
    run_of = {key: run.header.id for run in runs for key in run.points}

    ranked = _ranked_series(points)
    lacks: dict[str | None, set[Series]] = {
        run.header.id: ranked - _ranked_series(run.points) for run in runs
    }

    verdicts: dict[tuple[Series, str], Verdict] = {}
    for run in reversed(runs):
        for verdict in verdicts_of(run):
            newer = verdicts.setdefault((verdict.series, verdict.baseline), verdict)
            # Prefer the older run if the newer one lacks a series that served as its best-cpu.
            if _baselines_within(verdict, newer) & lacks[newer.run]:
                verdicts[verdict.series, verdict.baseline] = verdict
    if len(runs) > 1:
        for verdict in verdicts_among(points, backends, None, kernels):
            verdicts.setdefault((verdict.series, verdict.baseline), verdict)

    # Drop an old verdict if its series is no longer ranked, as when the kernel is now wrong.
    current = [verdict for verdict in verdicts.values() if verdict.series in ranked]
    rankings = list(rank(points, backends, runs))
    by_kernel = list(rank_each_kernel(points, backends, runs))
    used = {*run_of.values(), runs[-1].header.id}
    used.update(filter(None, (each.run for g in (current, rankings + by_kernel) for each in g)))
    kept = [run for run in whole if run.header.id in used]
    exact = {key: point for key, point in points.items() if not kernels[key.kernel].exact}
    overall = list(overall_rankings(exact, backends, run_of))
    return Findings(kept, backends, kernels, points, run_of, current, rankings, by_kernel, overall)


def _digest(run: Run) -> str | None:
    return run.header.origin.digest if run.header.origin else None


def _ranked_series(points: dict[Key, Point]) -> set[Series]:
    return {Series.of(key) for key, point in points.items() if point.is_ranked}


def _baselines_within(verdict: Verdict, other: Verdict) -> set[Series]:
    """Return the series that were `verdict`'s baseline within `other`'s range of sizes."""
    first, last = other.by_size[0].size, other.by_size[-1].size
    return {Series.of(point.key) for size, point in verdict.theirs.items() if first <= size <= last}
