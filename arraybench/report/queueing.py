"""Say whether a total is for awaited or for queued calls."""

from collections.abc import Collection
from typing import Any

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.queueing import is_queued, lacking_queued_times
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels


def calls_words(findings: Findings) -> str:
    """Name the kind of calls that the totals count."""
    return "queued calls" if is_queued(findings) else "awaited calls"


def queue_note(verdicts: Collection[Verdict], findings: Findings) -> str:
    """Say where a table of queued calls rests on awaited ones, or return an empty string."""
    if not is_queued(findings):
        return ""
    sides = (side for verdict in verdicts for side in (verdict.ours, verdict.theirs))
    if not any(point.queued_s for side in sides for point in side.values()):
        return "Nothing here has a queued time, so every call counts as awaited."
    lacking = sorted(lacking_queued_times(verdicts, findings))
    names = ", ".join(dict.fromkeys(labels.label(series, findings) for series in lacking))
    return names and f"Calls count as awaited where there is no queued time: {names}."


def queue_fields(verdict: Verdict, size: int, findings: Findings) -> dict[str, Any]:
    """Return the fields of a row that say which sides' times at a size are queued ones."""
    sides = {"queued": verdict.ours, "baseline_queued": verdict.theirs}
    return {name: is_queued(findings) and bool(side[size].queued_s) for name, side in sides.items()}
