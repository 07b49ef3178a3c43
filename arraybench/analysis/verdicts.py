"""Combine all of a machine's runs into its current verdicts and rankings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from arraybench.analysis.baselines import BASELINES, Verdict, only_run, verdicts_among
from arraybench.analysis.ceilings import Ceilings, Speed, without_impossible
from arraybench.analysis.combining import Overlap, Resolution, combine
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.curves import Outline, points_by_series
from arraybench.analysis.effort import library_of
from arraybench.analysis.grouping import comparable_sets, parameter_order
from arraybench.analysis.overall import Overall, overall_rankings
from arraybench.analysis.ranking import Ranker, Ranking
from arraybench.analysis.stats.size_comparison import compare_points
from arraybench.modes import CPU
from arraybench.results.model import (
    EMPTY_CACHES,
    BackendInfo,
    Key,
    Origin,
    Point,
    Run,
    Series,
)
from arraybench.results.work import KernelTraits


@dataclass(frozen=True)
class Findings:
    """The results for one machine: one measurement of each point, and the verdicts."""

    # The runs are whole, even where only some of their points were selected.
    runs: list[Run]
    backends: dict[str, BackendInfo]
    kernels: dict[str, KernelTraits]
    points: dict[Key, Point]
    run_of: dict[Key, str]
    verdicts: list[Verdict]
    # Each is at its highest level of effort, and holds those at the lower levels.
    rankings: list[Ranking]
    # Separate rankings of the kernels that share their computation with others.
    kernel_rankings: list[Ranking] = field(default_factory=list)
    # Separate rankings of a user's variants on each library.
    variant_rankings: list[Ranking] = field(default_factory=list)
    overall: list[Overall] = field(default_factory=list)
    # The points before any selection.
    all_points: dict[Key, Point] = field(default_factory=dict)
    overlaps: list[Overlap] = field(default_factory=list)
    # The other sets of runs of this machine and file, which have other hardware or inputs.
    # They need not hold their points.
    apart_from: list[list[Run]] = field(default_factory=list)
    # The backends' verdicts in queued times, if paybacks and costs are to use those.
    queued_verdicts: list[Verdict] | None = None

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

    @cached_property
    def fixed_points(self) -> dict[Key, Point]:
        """Return the points without the added ones, which differ between backends and runs."""
        return _fixed(self.points)

    @property
    def backend_verdicts(self) -> list[Verdict]:
        """Return the verdicts against other backends, without those between variants."""
        return [verdict for verdict in self.verdicts if verdict.baseline in BASELINES]

    @property
    def gpu_verdicts(self) -> list[Verdict]:
        """Return the verdicts of the GPU backends against the CPU's."""
        return [v for v in self.backend_verdicts if self.backends[v.series.backend].device != CPU]

    @cached_property
    def outdone(self) -> set[Series]:
        """Return the series of switches that a summary leaves out, as their library does better."""
        shown = set(map(Series.of, self.points))
        return {
            verdict.series
            for verdict in self.verdicts
            if verdict.is_outdone
            and verdict.series._replace(backend=self.library(verdict.series.backend)) in shown
        }

    @cached_property
    def cold_points(self) -> dict[tuple[str, ...], Point]:
        """Map a run's id, backend, kernel and dtype to its first point that met empty caches."""
        found: dict[tuple[str, ...], Point] = {}
        for run in self.runs:
            for key, point in run.points.items():
                if point.first_call_caches == EMPTY_CACHES:
                    found.setdefault((run.header.id, *key[:3]), point)
        return found

    def library(self, backend: str) -> str:
        """Name a backend's library, which is the backend itself unless it adds a switch."""
        return library_of(self.backends[backend])

    @cached_property
    def all_verdicts(self) -> list[Verdict]:
        """Return the backends' verdicts over all sizes and backends, whichever were selected."""
        run_of = self.run_of.__getitem__
        found = verdicts_among(self.all_points, self.backends, self.kernels, run_of)
        return [verdict for verdict in found if verdict.baseline in BASELINES]

    def verdict_against(
        self,
        baseline: str,
        series: Series,
        ours: dict[int, Point],
        theirs: dict[int, Point],
        slow_path: bool = False,
    ) -> Verdict | None:
        """Compare a series' points with any others, or return None if they share no size."""
        if not (steps := compare_points(theirs, ours)):
            return None
        keys = (side[step.size].key for side in (ours, theirs) for step in steps)
        return Verdict(
            *(series, baseline, SeriesComparison(steps), ours, theirs),
            run=only_run(map(self.run_of.__getitem__, keys)),
            slow_path=slow_path,
            has_one_size=self.kernels[series.kernel].has_one_size,
        )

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
        return defaultdict(dict, points_by_series(self.points[key] for key in sorted(self.points)))

    def narrowed(self, holds: Callable[[Key], bool]) -> "Findings":
        """Keep only the points whose key `holds`, without recomputing verdicts or rankings."""
        points = {key: point for key, point in self.points.items() if holds(key)}
        series = {Series.of(key) for key in points}
        cases = {(point.computation, key.dtype, key.mode) for key, point in points.items()}
        kernels = {(key.kernel, key.dtype, key.mode) for key in points}
        libraries = {self.library(key.backend) for key in points}
        return replace(
            self,
            points=points,
            verdicts=[verdict for verdict in self.verdicts if verdict.series in series],
            rankings=[r for r in self.rankings if (r.computation, r.dtype, r.mode) in cases],
            kernel_rankings=[
                r for r in self.kernel_rankings if (r.kernel, r.dtype, r.mode) in kernels
            ],
            variant_rankings=[
                r
                for r in self.variant_rankings
                if (r.computation, r.dtype, r.mode) in cases and r.backend in libraries
            ],
            overall=[
                each
                for each in self.overall
                if all(
                    (kernel, each.dtype, each.mode) in kernels
                    for kernel in each.sizes or each.choice.out_of_reach
                )
            ],
            overlaps=[each for each in self.overlaps if any(map(holds, each.keys))],
        )


def analyse(runs: Iterable[Run], holds: Callable[[Key], bool] = lambda key: True) -> list[Findings]:
    """Return the findings for each set of comparable runs, from the points whose key `holds`.

    The runs are given oldest first. Every verdict and ranking follows from `Findings.points` alone.
    """
    return analyse_outlines([Outline.of(without_impossible(run)) for run in runs], holds)


def analyse_outlines(
    outlines: Sequence[Outline], holds: Callable[[Key], bool] = lambda key: True
) -> list[Findings]:
    """Do as `analyse`, with the points of only the last runs and those that supply a result."""
    outline_of = {id(each.run): each for each in outlines}
    return [
        replace(
            _findings([outline_of[id(run)] for run in runs], holds),
            apart_from=[other for other in sets if other is not runs],
        )
        for sets in comparable_sets(each.run for each in outlines)
        for runs in sets
    ]


def _findings(outlines: list[Outline], holds: Callable[[Key], bool]) -> Findings:
    # Before any selection, so that a point has the same time in every report.
    combination = combine([each.curves for each in outlines])
    suppliers = {
        series.at(size): curve.run
        for series, by_size in combination.sources.items()
        for size, curve in by_size.items()
    }
    needed = {id(run) for run in (*suppliers.values(), outlines[-1].run)}
    whole = {id(each.run): each.whole() for each in outlines if id(each.run) in needed}
    runs, sources = list(whole.values()), {key: whole[id(run)] for key, run in suppliers.items()}
    # In the order in which they were first measured, but with a parameter's values ascending.
    keys = dict.fromkeys(key for run in runs for key in run.points if key in sources)
    kernels = {key.kernel: sources[key].traits(key.kernel) for key in keys}
    order = {name: parameter_order(name, traits) for name, traits in kernels.items()}
    kernels = {name: kernels[name] for name in sorted(kernels, key=order.__getitem__)}
    current = {k: sources[k].points[k] for k in sorted(keys, key=lambda key: order[key.kernel])}
    run_of = {key: sources[key].header.id for key in current}
    points = {key: point for key, point in current.items() if holds(key)}
    backends = _backends(runs, current, run_of)

    verdicts = verdicts_among(points, backends, kernels, run_of.__getitem__)
    fixed = _fixed(points)
    ranker = Ranker(fixed, backends, kernels, run_of)
    used = {run_of[key] for key in points} | {runs[-1].header.id}
    return Findings(
        *([run for run in runs if run.header.id in used], backends, kernels, points, run_of),
        verdicts=list(_marked_if_cut_short(verdicts, combination.overlaps)),
        rankings=list(ranker.each_computation()),
        kernel_rankings=list(ranker.each_kernel()),
        variant_rankings=list(ranker.each_library()),
        overall=list(overall_rankings(fixed, backends, kernels, run_of)),
        all_points=current,
        overlaps=[each for each in combination.overlaps if any(map(holds, each.keys))],
    )


def _fixed(points: dict[Key, Point]) -> dict[Key, Point]:
    return {key: point for key, point in points.items() if not point.added}


def _backends(
    runs: list[Run], points: dict[Key, Point], run_of: dict[Key, str]
) -> dict[str, BackendInfo]:
    """Describe each backend as the last run did in which it started and supplied a point."""
    supplied = {(key.backend, run_of[key]) for key in points}
    found: dict[str, BackendInfo] = {}
    for run in runs:
        for name, info in run.backends.items():
            if name not in found or (info.device_name and (name, run.header.id) in supplied):
                found[name] = info
    return found


def _marked_if_cut_short(verdicts: Iterable[Verdict], overlaps: list[Overlap]) -> Iterator[Verdict]:
    """Mark the verdicts that end early because one side's larger sizes are out of date."""
    dropped = (each.keys[-1] for each in overlaps if each.resolution is Resolution.DROPPED)
    reached = {Series.of(key): key.size for key in dropped}
    for verdict in verdicts:
        last = verdict.by_size[-1].size
        sides = (Series.of(side[last].key) for side in (verdict.ours, verdict.theirs))
        cut = next((series for series in sides if reached.get(series, 0) > last), None)
        yield replace(verdict, unmeasured=cut) if cut else verdict
