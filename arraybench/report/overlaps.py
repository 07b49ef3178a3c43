"""Tell the reader which runs' times were left out, kept or joined, and why."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from arraybench.analysis.combining import DISAGREEMENT, Overlap, Resolution
from arraybench.analysis.environment import DATA, Difference
from arraybench.analysis.verdicts import Findings
from arraybench.report.setups import set_apart_by

_MOST_NAMED = 4
_DIFFERENCES = {
    "status": "a point's status changed",
    "time": f"the times changed by over {DISAGREEMENT}×",
    None: "",
}


def overlap_cautions(findings: Findings) -> Iterator[str]:
    """Yield a line for each pair of runs whose combination needs a word."""
    alike: dict[tuple[object, ...], list[Overlap]] = defaultdict(list)
    for each in findings.overlaps:
        ids = each.earlier.run.header.id, each.later.run.header.id
        alike[each.resolution, *ids, _changes_words(each), each.differ_in].append(each)
    yield from map(_words, alike.values())
    for runs in findings.apart_from:
        what = set_apart_by(runs, [findings.runs])
        yield f"run {runs[-1].header.id} has {what}, so it is reported separately"


def _words(group: list[Overlap]) -> str:
    first, keys = group[0], [key for each in group for key in each.keys]
    earlier, later = (f"run {curve.run.header.id}" for curve in (first.earlier, first.later))
    subject = f"{_some(k.kernel for k in keys)} on {_some(k.backend for k in keys)}"
    points = f"{len(keys):,} point{'s' * (len(keys) > 1)} of {subject}"
    between = " and ".join(filter(None, (_changes_words(first), _DIFFERENCES[first.differ_in])))
    if first.resolution is Resolution.DROPPED:
        return (
            f"{earlier} is out of date and left out at {points}, since {between} before {later}; "
            "measure those points again"
        )
    if first.resolution is Resolution.JOINED:
        return (
            f"the times of {subject} come from both {earlier} and {later}, though {between}; "
            "measure all sizes in one run"
        )
    has_fewer = any(0 < each.later.rounds < each.earlier.rounds for each in group)
    why = "has fewer rounds" if has_fewer else "skipped them"
    return (
        f"{earlier} stands in place of the later {later} at {points}, since that run {why}"
        f"{f', though {between}' if between else ''}; report on that run alone to see it"
    )


def _changes_words(overlap: Overlap) -> str:
    if files := [d.what.removeprefix(DATA) for d in overlap.changes if d.what.startswith(DATA)]:
        return f"the data in {_some(files)} changed"
    if any(each.what == "code" for each in overlap.changes):
        return "the code was edited"
    return _some(map(_change_words, overlap.changes))


def _change_words(change: Difference) -> str:
    length = 8 if change.what == "commit" else None
    old, new = (value[:length] if value else "unset" for value in (change.old, change.new))
    return f"{change.what.rpartition(': ')[2]} went from {old} to {new}"


def _some(words: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(words))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
