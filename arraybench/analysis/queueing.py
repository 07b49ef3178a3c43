"""Choose between awaited and queued calls, for the totals over many calls. See docs/method.md."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from arraybench.analysis.baselines import Verdict, by_series_and_baseline, verdicts_among
from arraybench.analysis.verdicts import Findings
from arraybench.modes import CPU
from arraybench.results.model import LONGEST_QUEUED_CALL_S, Point, Series


def with_queued_totals(findings: Findings) -> Findings:
    """Return findings whose paybacks and costs are for queued calls, and the rest as they were."""
    sizes = {key.size for key in findings.points}
    points = {key: _queued(each) for key, each in findings.all_points.items() if key.size in sizes}
    # Anew, since the fastest CPU backend in a queue need not be the fastest for one call.
    found = verdicts_among(points, findings.backends, findings.kernels, findings.run_of.__getitem__)
    queued = by_series_and_baseline(found)
    verdicts = [
        replace(verdict, unmeasured=single.unmeasured or verdict.unmeasured)
        for single in findings.backend_verdicts
        if (verdict := queued[single.series].get(single.baseline))
    ]
    return replace(findings, queued_verdicts=verdicts)


def _queued(point: Point) -> Point:
    """Give a point its queued times in place of its single ones, if it has any."""
    rounds = [structs.replace(r, seconds=[r.queued_s]) for r in point.rounds if r.queued_s]
    return replace(point, rounds=rounds) if rounds else point


def is_queued(findings: Findings) -> bool:
    """Tell whether the totals are for queued calls."""
    return findings.queued_verdicts is not None


def verdicts_for_totals(findings: Findings) -> list[Verdict]:
    """Return the verdicts against other backends, in the times that the totals use."""
    queued = findings.queued_verdicts
    return findings.backend_verdicts if queued is None else queued


def lacking_queued_times(verdicts: Iterable[Verdict], findings: Findings) -> set[Series]:
    """Return the series that lack a queued time where a queue could have changed these verdicts."""
    sides = ((v.ours[step.size], v.theirs[step.size]) for v in verdicts for step in v.by_size)
    points = [point for pair in sides for point in pair]
    # A record does not say which CPU backends are asynchronous.
    can_queue = {name for name, info in findings.backends.items() if info.device != CPU}
    can_queue |= {
        point.key.backend for point in points if point.queued_s or "queue" in point.errors
    }
    return {
        Series.of(point.key)
        for point in points
        if point.key.backend in can_queue
        and point.queued_s is None
        and (point.median_s or 0.0) <= LONGEST_QUEUED_CALL_S
    }
