"""Compare a kernel that is split over several devices with the same kernel on one."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict, only_run
from arraybench.analysis.crossover import SeriesComparison
from arraybench.analysis.stats.size_comparison import SizeComparison, compare_points
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU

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
    """Yield each split series' comparison with one device."""
    one = next((name for name, info in findings.backends.items() if info.devices == 1), "")
    for series, shown in findings.by_series().items():
        info = findings.backends[series.backend]
        if (info.devices or 1) < 2:
            continue
        ours = {size: point for size, point in shown.items() if point.is_ranked}
        single = (findings.all_points.get(p.key._replace(backend=one)) for p in ours.values())
        theirs = {point.key.size: point for point in single if point and point.is_ranked}
        if steps := compare_points(theirs, ours):
            keys = (side[size].key for side in (ours, theirs) for size in theirs)
            run = only_run(map(findings.run_of.__getitem__, keys))
            verdict = Verdict(series, ONE_DEVICE, SeriesComparison(steps), ours, theirs, run, False)
            yield Scaling(info.devices or 1, info.device == CPU, verdict)
