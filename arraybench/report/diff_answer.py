"""Assemble the short answer of a diff: whether the new side is worse, and where."""

from collections import Counter, defaultdict

from arraybench import units
from arraybench.analysis.diff import Diff
from arraybench.analysis.regressions import MOVED, TESTED, Change
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels
from arraybench.report.answer import Answer
from arraybench.report.tables import Table
from arraybench.results.model import Key, Series

_MOST_DIFFERENCES = 3
_LOST = "lost"
# The worst first.
_KINDS = (_LOST, Change.SLOWER, Change.FASTER)


def diff_answer(diff: Diff, summary: str, doubts: list[str]) -> Answer:
    """Return a diff's answer. `summary` counts its points, and `doubts` join its cautions."""
    groups = _changed(diff)
    rows = [_row(diff, series, kind, keys) for (kind, series), keys in groups.items()]
    functions = {traits.function_of(name) for name, traits in diff.new.kernels.items()}
    return Answer(
        f"{_side(diff.new)} against {_side(diff.old)}",
        [_verdict(diff, Counter(kind for kind, _ in groups)), f"Points: {summary}."],
        Table("What changed", ["series", "sizes", "change"], rows) if rows else None,
        doubts + _differences(diff),
        footer=[],
        # One screen will do, unless much has become worse.
        fits_one_screen=not diff.is_worse or len(functions) <= 1,
    )


def _side(findings: Findings) -> str:
    header = findings.runs[-1].header
    return f"commit {header.commit[:8]} (run {header.id})" if header.commit else f"run {header.id}"


def _ratio(diff: Diff, key: Key) -> float:
    return (diff.new.points[key].median_s or 1.0) / (diff.old.points[key].median_s or 1.0)


def _changed(diff: Diff) -> dict[tuple[str, Series], list[Key]]:
    """Group the points that changed by their kind of change and their series, the worst first."""
    groups: dict[tuple[str, Series], list[Key]] = defaultdict(list)
    lost = set(diff.lost)
    for key, change in sorted(diff.changes.items()):
        old, new = (side.points[key].status for side in (diff.old, diff.new))
        if key in lost or new.is_fault > old.is_fault:
            groups[_LOST, Series.of(key)].append(key)
        elif change in MOVED:
            groups[str(change), Series.of(key)].append(key)

    def place(group: tuple[str, Series]) -> tuple[int, float]:
        ratios = [_ratio(diff, key) for key in groups[group]]
        return _KINDS.index(group[0]), -max(max(ratios), 1 / min(ratios))

    return {group: groups[group] for group in sorted(groups, key=place)}


def _row(diff: Diff, series: Series, kind: str, keys: list[Key]) -> list[str]:
    name = f"{series.kernel} on {labels.label(series, diff.new)}, {series.dtype}"
    ends = dict.fromkeys(units.count(key.size) for key in (keys[0], keys[-1]))
    sizes = " to ".join(ends) * (not diff.new.kernels[series.kernel].has_one_size)
    if kind == _LOST:
        point = diff.new.points[keys[0]]
        return [name, sizes, ": ".join(filter(None, (f"now {point.status}", point.reason)))]
    sign = 1 if kind == Change.FASTER else -1
    most = max(_ratio(diff, key) ** -sign for key in keys)
    return [name, sizes, "up to " * (len(keys) > 1) + labels.factor_words(most**sign, sign)]


def _verdict(diff: Diff, counts: Counter[str]) -> str:
    def counted(kind: str, one: str, many: str) -> str:
        return f"{counts[kind]:,} series {many if counts[kind] > 1 else one}" * bool(counts[kind])

    slower = counted(Change.SLOWER, "is slower", "are slower")
    lost = counted(_LOST, "has lost valid times", "have lost valid times")
    faster = counted(Change.FASTER, "is faster", "are faster")
    if diff.is_worse:
        text = f"The new side is worse: {' and '.join(filter(None, (slower, lost)))}."
    elif any(change in TESTED for change in diff.changes.values()):
        text = "Nothing is shown to be slower."
    else:
        text = "No time could be compared."
    text += f" {faster}." * bool(faster)
    if moved := len(diff.moved):
        text += f" {moved:,} crossover{'s have' if moved > 1 else ' has'} moved."
    return text


def _differences(diff: Diff) -> list[str]:
    """Name what else differs between the sides, since it may be the cause."""
    others = (each for each in diff.environment if each.what != "commit")
    named = [f"{each.what} {each.old or 'none'} → {each.new or 'none'}" for each in others]
    more = len(named) - _MOST_DIFFERENCES
    listed = "; ".join(named[:_MOST_DIFFERENCES]) + f"; and {more} more" * (more > 0)
    lines = [f"the two sides also differ in {listed}"] * bool(named)
    if diff.redefinitions:
        names = ", ".join(dict.fromkeys(each.backend for each in diff.redefinitions))
        lines.append(f"some series of {names} have changed their meaning, and are not compared")
    return lines
