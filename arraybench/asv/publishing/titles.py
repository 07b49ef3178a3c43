"""Say in the titles of asv's graphs what their lines do not show."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from arraybench.analysis.history import Snapshot
from arraybench.analysis.meaning import Meaning, meaning_of
from arraybench.asv.suite import is_ours, keys_of
from arraybench.results.model import Series


def mark_titles(benchmarks: Any, history: Iterable[Snapshot]) -> None:
    """Name the backends that have times after edits, with a port, or of more than one meaning."""
    efforts: dict[Series, set[str]] = defaultdict(set)
    meanings: dict[tuple[str, Series], set[Meaning]] = defaultdict(set)
    for each in history:
        for series, effort in each.efforts.items():
            efforts[series].add("with a port" if effort.port else "after edits")
        for series, curve in each.curves.items():
            if curve.times:
                meanings[each.run.header.machine.name, series].add(meaning_of(series, each.run))
    redefined = {series for (_, series), found in meanings.items() if len(found) > 1}
    for name, benchmark in benchmarks.items():
        own = set(map(Series.of, keys_of(benchmark))) if is_ours(benchmark) else set()
        marks = {
            "": {f"{series.backend} {words}" for series in own for words in efforts[series]},
            "new meaning: ": {series.backend for series in own & redefined},
        }
        notes = [f"[{start}{', '.join(sorted(found))}]" for start, found in marks.items() if found]
        if notes:
            benchmark["pretty_name"] = " ".join([name, *notes])
