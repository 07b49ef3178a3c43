"""Find everything that differs between two sets of results."""

from collections.abc import Iterator
from dataclasses import dataclass

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.environment import Difference, differences
from arraybench.analysis.regressions import MOVED, Change, Drift, find_changes
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.results.model import Key


@dataclass(frozen=True)
class Diff:
    """The changed points, moved crossovers and changed conditions between two sets of results."""

    old: Findings
    new: Findings
    # Every point that both sides hold. The value is None if either side does not rank it.
    changes: dict[Key, Change | None]
    drift: Drift | None
    moved: list[tuple[Verdict, Verdict]]
    environment: list[Difference]

    @property
    def is_worse(self) -> bool:
        """Tell whether any point is slower, or has become wrong or failed."""
        return any(
            change is Change.SLOWER
            or self.new.points[key].status.is_fault > self.old.points[key].status.is_fault
            for key, change in self.changes.items()
        )


def diff(old: Findings, new: Findings) -> Diff:
    """Compare two sets of results at the points that both hold."""
    changes, drift = find_changes(old, new)
    both = [key for key in new.points if key in old.points]
    run_pairs = {(old.run_of[key], new.run_of[key]): (old.run(key), new.run(key)) for key in both}
    environment = dict.fromkeys(each for pair in run_pairs.values() for each in differences(*pair))
    moved = list(_moved(old, new, {key for key, change in changes.items() if change in MOVED}))
    return Diff(old, new, {key: changes.get(key) for key in both}, drift, moved, list(environment))


def _moved(old: Findings, new: Findings, changed: set[Key]) -> Iterator[tuple[Verdict, Verdict]]:
    """Yield the old and new verdict of each crossover that has moved.

    Noise alone shifts intervals, so a time that the verdict rests on must have changed too.
    """
    if not changed:
        return
    earlier = {(verdict.series, verdict.baseline): verdict for verdict in _like_for_like(old, new)}
    for after in _like_for_like(new, old):
        before = earlier.get((after.series, after.baseline))
        if before is None or _conclusion(before) == _conclusion(after):
            continue
        sides = (side for each in (before, after) for side in (each.ours, each.theirs))
        if any(point.key in changed for side in sides for point in side.values()):
            yield before, after


def _like_for_like(side: Findings, other: Findings) -> list[Verdict]:
    """Return `side`'s verdicts, computed from only the points that both sides hold.

    A different selection of points would have a different best-cpu and size range.
    """
    theirs = {key for run in other.runs for key in run.points}
    sizes = {(key.dtype, key.size) for key in side.points}
    (findings,) = analyse(side.runs, lambda key: key in theirs and (key.dtype, key.size) in sizes)
    return findings.narrowed(side.points.__contains__).verdicts


def _conclusion(verdict: Verdict) -> tuple[str, int | None, int | None]:
    return verdict.crossover.outcome, verdict.crossover.low, verdict.crossover.high
