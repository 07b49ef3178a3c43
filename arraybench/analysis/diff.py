"""Find everything that differs between two sets of results."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from arraybench.analysis.baselines import BEST_CPU, Verdict
from arraybench.analysis.environment import Difference, differences
from arraybench.analysis.meaning import best_cpu_meanings
from arraybench.analysis.regressions import MOVED, Change, Drift, find_changes, redefined_points
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.results.model import Key, Series, Status

# A peak of memory that grows by less than this has not changed.
_MORE_MEMORY = 1.1


class Redefinition(NamedTuple):
    """A backend, or best-cpu, whose times for a kernel are of another kind of code than before."""

    backend: str
    kernel: str
    old: str
    new: str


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
    # The points whose valid time the new code has lost.
    lost: list[Key]
    redefinitions: list[Redefinition]

    @property
    def is_worse(self) -> bool:
        """Tell whether any point is slower, has lost its time, or is newly wrong or failed."""
        return bool(self.lost) or any(
            change is Change.SLOWER
            or self.new.points[key].status.is_fault > self.old.points[key].status.is_fault
            for key, change in self.changes.items()
        )


def diff(old: Findings, new: Findings) -> Diff:
    """Compare two sets of results at the points that both hold."""
    changes, drift = find_changes(old, new)
    both = [key for key in new.fixed_points if key in old.fixed_points]
    run_pairs = {(old.run_of[key], new.run_of[key]): (old.run(key), new.run(key)) for key in both}
    environment = dict.fromkeys(each for pair in run_pairs.values() for each in differences(*pair))
    moved = list(_moved(old, new, {key for key, change in changes.items() if change in MOVED}))
    of_both = {key: changes.get(key) for key in both}
    redefined = [*redefined_series(old, new), *_redefined_baselines(old, new)]
    return Diff(
        old, new, of_both, drift, moved, list(environment), lost_points(old, new), redefined
    )


def redefined_series(old: Findings, new: Findings) -> list[Redefinition]:
    """List the backends that ran another kind of code under a kernel's name."""
    points = redefined_points(old, new)
    return sorted({Redefinition(k.backend, k.kernel, *pair) for k, pair in points.items()})


def _redefined_baselines(old: Findings, new: Findings) -> list[Redefinition]:
    before, after = (
        best_cpu_meanings((point, side.run(key)) for key, point in side.points.items())
        for side in (old, new)
    )
    changed = (case for case in before.keys() & after.keys() if before[case] != after[case])
    return sorted({Redefinition(BEST_CPU, case[0], before[case], after[case]) for case in changed})


def lost_points(old: Findings, new: Findings) -> list[Key]:
    """List the points that had a valid time, and have none now because of the code.

    A skip is usually the machine's doing, as for a missing library or a size near the time limit.
    A point that has changed its meaning may be unsupported or too slow, but must not be faulty.
    """
    redefined = redefined_points(old, new)
    return [
        key
        for key, point in sorted(new.fixed_points.items())
        if key in old.fixed_points and old.points[key].is_ranked and not point.is_ranked
        if key not in redefined or point.status not in (Status.SKIPPED, Status.UNSUPPORTED)
        if point.status is not Status.SKIPPED or _is_skipped_for_the_code(key, old, new)
    ]


def _is_skipped_for_the_code(key: Key, old: Findings, new: Findings) -> bool:
    """Tell whether a point now needs more memory, or its series has no size left to judge."""
    reason, series = new.points[key].reason or "", Series.of(key)
    has_as_long = new.run(key).header.timeout_s >= old.run(key).header.timeout_s
    if "too large" not in reason and not ("too slow" in reason and has_as_long):
        return False
    both = [
        (each.size, old.points[each], point)
        for each, point in new.points.items()
        if point.is_ranked and Series.of(each) == series
        if each in old.points and old.points[each].is_ranked
    ]
    if not both:
        return True
    _, *largest = max(both, key=lambda each: each[0])
    before, after = (max(p.host_bytes or 0, p.device_bytes or 0) for p in largest)
    return "too large" in reason and 0 < _MORE_MEMORY * before < after


def _moved(old: Findings, new: Findings, changed: set[Key]) -> Iterator[tuple[Verdict, Verdict]]:
    """Yield the old and new verdict of each crossover that has moved.

    Noise alone shifts intervals, so a time that the verdict rests on must have changed too.
    """
    if not changed:
        return

    def subject(verdict: Verdict) -> tuple[Series, str, str]:
        # The same variant is part of another computation if another one comes first.
        return verdict.series, verdict.baseline, next(iter(verdict.ours.values())).computation

    redefined = redefined_points(old, new)
    earlier = {subject(verdict): verdict for verdict in _like_for_like(old, new, redefined)}
    for after in _like_for_like(new, old, redefined):
        before = earlier.get(subject(after))
        if before is None or _conclusion(before) == _conclusion(after):
            continue
        sides = (side for each in (before, after) for side in (each.ours, each.theirs))
        if any(point.key in changed for side in sides for point in side.values()):
            yield before, after


def _like_for_like(side: Findings, other: Findings, redefined: Collection[Key]) -> list[Verdict]:
    """Return `side`'s verdicts, computed from only the points that both sides hold alike.

    A different selection of points would have a different best-cpu and size range.
    """
    theirs = {key for run in other.runs for key, p in run.points.items() if not p.added}
    series = set(map(Series.of, redefined))
    theirs -= {key for key in theirs if Series.of(key) in series}
    sizes = {(key.dtype, key.size) for key in side.points}
    (findings,) = analyse(side.runs, lambda key: key in theirs and (key.dtype, key.size) in sizes)
    return findings.narrowed(side.points.__contains__).verdicts


def _conclusion(verdict: Verdict) -> tuple[str, int | None, int | None]:
    return verdict.crossover.outcome, verdict.crossover.low, verdict.crossover.high
