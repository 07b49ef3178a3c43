"""Why each point takes the time that it does, and what would change its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.explain.breakdown import Breakdown, break_down
from arraybench.analysis.explain.causes import Diagnosis, diagnose
from arraybench.analysis.explain.remedies import Remedy, remedies
from arraybench.analysis.explain.run_index import RunIndex
from arraybench.analysis.payback import one_off_costs
from arraybench.analysis.verdicts import Findings
from arraybench.results.model import Point, Series


@dataclass(frozen=True)
class Explanation:
    point: Point
    parts: Breakdown
    # Paid once, and so no part of the call.
    compile_s: float | None
    diagnosis: Diagnosis
    remedies: list[Remedy]
    # By baseline, over all the sizes of its run, whichever were selected.
    verdicts: dict[str, Verdict]
    # A built-in kernel's.
    steps: int
    on_gpu: bool


def explain(findings: Findings) -> Iterator[Explanation]:
    """Of each ranked point."""
    costs = one_off_costs(findings)
    by_run = {
        run.header.id: RunIndex(run, findings.ceilings[run.header.id])
        for run in findings.runs
        if not run.is_split
    }
    for key, point in findings.points.items():
        if point.is_ranked and (around := by_run.get(findings.run_of[key])):
            parts = break_down(point, around)
            diagnosis = diagnose(point, parts, around)
            yield Explanation(
                point,
                parts,
                costs[key].compile_s,
                diagnosis,
                remedies(point, diagnosis.cause, parts, around),
                around.verdicts.get(Series.of(key), {}),
                around.steps(key),
                around.on_gpu(key),
            )
