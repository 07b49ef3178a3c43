"""Reduce each run to a snapshot, so that a history of thousands fits in memory."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from arraybench.analysis.baselines import BASELINES, verdicts_of
from arraybench.analysis.crossover import Crossover
from arraybench.analysis.curves import Curves, curves_of
from arraybench.analysis.effort import Effort, efforts_by_series
from arraybench.analysis.environment import uncertain_versions
from arraybench.analysis.meaning import best_cpu_meanings
from arraybench.modes import CPU
from arraybench.results.model import Key, Run, Series


@dataclass(frozen=True)
class Snapshot:
    """The times and crossovers that a history keeps of one run."""

    # The run, without its points.
    run: Run
    curves: Curves
    # By series and baseline, from this run alone.
    crossovers: dict[tuple[Series, str], Crossover]
    # By kernel and dtype: how many series best-cpu was chosen among.
    cpu_series_counts: dict[tuple[str, str], int]
    # The edits or the port of each series that did not run as it is.
    efforts: dict[Series, Effort] = field(default_factory=dict)
    # By kernel and dtype: the kinds of code that best-cpu was chosen among.
    best_cpu_meanings: dict[tuple[str, str], str] = field(default_factory=dict)

    def narrowed(self, holds: Callable[[Key], bool]) -> "Snapshot":
        """Keep only the series with a key that `holds`. The crossovers are not recomputed."""
        curves = {
            series: curve
            for series, curve in self.curves.items()
            if any(holds(series.at(size)) for size in curve.results)
        }
        return replace(self, curves=curves)

    def with_baselines_in(self, dtypes: Collection[str]) -> "Snapshot":
        """Drop the crossovers of reduced-precision kernels whose exact one has another dtype."""
        others = {
            kernel
            for kernel, traits in self.run.header.kernels.items()
            if traits.exact and traits.exact[1] not in dtypes
        }
        crossovers = {
            (series, baseline): found
            for (series, baseline), found in self.crossovers.items()
            if series.kernel not in others or baseline not in BASELINES
        }
        return replace(self, crossovers=crossovers)


def snapshot(run: Run) -> Snapshot:
    """Reduce a run to its snapshot. The run must have been through `without_impossible`."""
    without_points = replace(run, points={}, schedule=None)
    curves = curves_of(run, without_points)
    computations = {key.kernel: point.computation for key, point in run.points.items()}
    on_cpu = Counter(
        (computations[series.kernel], series.dtype)
        for series in curves
        if run.backends[series.backend].device == CPU
    )
    return Snapshot(
        without_points,
        curves,
        {(verdict.series, verdict.baseline): verdict.crossover for verdict in verdicts_of(run)},
        {(s.kernel, s.dtype): on_cpu[computations[s.kernel], s.dtype] for s in curves},
        efforts_by_series(run.points.values()),
        best_cpu_meanings((point, run) for point in run.points.values()),
    )


def libraries(run: Run) -> dict[str, str]:
    """Return the versions of Python, the driver and each library, the last as "backend: part"."""
    found = {
        f"{name}: {part}": version
        for name, info in run.backends.items()
        for part, version in info.versions.items()
    }
    driver = run.header.machine.gpu_driver
    return found | {"python": run.header.python} | ({"driver": driver} if driver else {})


def comparable_libraries(run: Run) -> dict[str, str]:
    """Return `libraries` without the versions that cannot be compared with another run's."""
    infos = run.backends.values()
    uncertain = {f"{info.name}: {part}" for info in infos for part in uncertain_versions(info)}
    return {name: version for name, version in libraries(run).items() if name not in uncertain}


def is_own_library(name: str) -> bool:
    """Tell whether a name from `libraries` is that of a backend's own library."""
    backend, _, part = name.partition(": ")
    return bool(part) and backend.startswith(part)


def version_order(versions: dict[str, str]) -> list[tuple[str, list[int]]]:
    """Return a sort key that puts 0.9 before 0.10, and compares a backend's own library first."""
    names = sorted(versions, key=lambda name: (not is_own_library(name), name))
    return [(name, list(map(int, re.findall(r"\d{1,9}", versions[name])))) for name in names]
