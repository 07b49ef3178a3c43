"""Compare a kernel that is split over several devices with the same kernel on one."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import SizeComparison, compare_points
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU
from arraybench.results.model import Point, Run, Series

ONE_DEVICE = "one device"


@dataclass(frozen=True)
class Scaling:
    """The comparison of a series on several devices with the same series on one device."""

    devices: int
    is_virtual: bool
    verdict: Verdict

    def efficiency(self, step: SizeComparison) -> float:
        """Return the speed-up at one size, divided by the number of devices."""
        return step.speedup / self.devices


def scalings(findings: Findings) -> Iterator[Scaling]:
    """Yield each split series' comparison with one device, from the newest run that has it."""
    for series, shown in findings.by_series().items():
        info = findings.backends[series.backend]
        if (info.devices or 1) < 2:
            continue
        run = next(
            r for r in reversed(findings.runs) if any(p.key in r.points for p in shown.values())
        )
        ones = (name for name, each in run.backends.items() if each.devices == 1)
        theirs = _ranked(run, series._replace(backend=next(ones, "")))
        ours = {size: point for size, point in _ranked(run, series).items() if size in shown}
        if steps := compare_points(theirs, ours):
            verdict = Verdict(
                series, ONE_DEVICE, SeriesComparison(steps), ours, theirs, run.header.id, False
            )
            yield Scaling(info.devices or 1, info.device == CPU, verdict)


def _ranked(run: Run, series: Series) -> dict[int, Point]:
    return {k.size: p for k, p in run.points.items() if p.is_ranked and Series.of(k) == series}
