"""Explain why each point takes the time that it does, and what would change its verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.effort import Effort, effort_of
from arraybench.analysis.explain.breakdown import Breakdown, break_down
from arraybench.analysis.explain.causes import Diagnosis, diagnose
from arraybench.analysis.explain.remedies import Remedy, remedies
from arraybench.analysis.explain.run_index import RunIndex
from arraybench.analysis.payback import one_off_costs
from arraybench.analysis.verdicts import Findings
from arraybench.results.model import BackendInfo, Key, Point, Series


@dataclass(frozen=True)
class Explanation:
    """A point's time breakdown, its dominant cause, and the changes that would help."""

    point: Point
    parts: Breakdown
    # Compilation is paid once, so it is not part of the call.
    compile_s: float | None
    diagnosis: Diagnosis
    remedies: list[Remedy]
    # The verdicts by baseline. They cover all sizes, whichever were selected.
    verdicts: dict[str, Verdict]
    # The sequential steps of a call. They are counted for built-in kernels only.
    steps: int
    on_gpu: bool
    # The edits or the port that the point of each remedy needs.
    efforts: dict[Key, Effort]
    backends: Mapping[str, BackendInfo]


def explain(findings: Findings) -> Iterator[Explanation]:
    """Yield an explanation of each ranked point, except in runs that are split over devices."""
    costs = one_off_costs(findings)
    by_run = {run.header.id: RunIndex(run, findings) for run in findings.runs if not run.is_split}
    for key, point in findings.points.items():
        if point.is_ranked and (index := by_run.get(findings.run_of[key])):
            parts = break_down(point, index)
            diagnosis = diagnose(point, parts, index)
            found = remedies(point, diagnosis.cause, parts, index)
            others = filter(None, (findings.all_points.get(each.key) for each in found))
            yield Explanation(
                point,
                parts,
                costs[key].compile_s,
                diagnosis,
                found,
                index.verdicts.get(Series.of(key), {}),
                index.steps(key),
                index.on_gpu(key),
                {other.key: effort_of([other]) for other in others},
                findings.backends,
            )
