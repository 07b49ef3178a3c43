"""Keep asv's pages from showing a change of meaning as a regression or an improvement."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

from asv.publishing import OutputPublisher

from arraybench.analysis.curves import Outline
from arraybench.analysis.meaning import Meaning, meaning_of
from arraybench.asv.publishing.stock_pages import note_on_regressions
from arraybench.asv.suite import is_ours, keys_of
from arraybench.results.model import Series

_Runs = Iterable[tuple[str, Outline]]
# By machine and series: the meaning at each commit.
_Meanings = dict[tuple[str, Series], dict[str, Meaning]]
_NOTE = "These series changed their meaning, and only regressions since then are listed:"


class ChangesOfMeaning(OutputPublisher):  # type: ignore[misc]
    """A stage of `asv publish` with no page, which asv runs before its list and its regressions."""

    name, order = "meanings", 0.5
    # Returns the site's runs, each with its commit. It waits for them, so it is called late.
    runs: ClassVar[Callable[[], _Runs]] = tuple

    @classmethod
    def publish(cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: Any) -> None:
        """Start each series' steps again where its meaning changes, and say so on the pages."""
        meanings, commits = _varying(cls.runs()), {n: commit for commit, n in revisions.items()}
        told: dict[str, dict[str, str]] = defaultdict(dict)
        for _, graph in graphs if meanings else ():
            benchmark = benchmarks.get(graph.benchmark_name, {})
            if "summary" not in graph.params and is_ours(benchmark):
                told[graph.benchmark_name].update(_restart(graph, benchmark, meanings, commits))
        lines = []
        for name in sorted(filter(told.__getitem__, told)):
            title, backends = benchmarks[name].get("pretty_name", name), set(told[name].values())
            benchmarks[name]["pretty_name"] = (
                f"{title} [new meaning: {', '.join(sorted(backends))}]"
            )
            lines.append(f"{name}: {'; '.join(sorted(told[name]))}")
        if lines:
            note_on_regressions(Path(conf.html_dir), _NOTE, lines)


def _restart(
    graph: Any, benchmark: Any, meanings: _Meanings, commits: dict[int, str]
) -> Iterator[tuple[str, str]]:
    """Drop a graph's steps from before each change, and yield its words and its backend."""
    measured = [(revision, commits[revision]) for revision in sorted(graph.data_points)]
    for key, steps in zip(keys_of(benchmark), graph.get_steps(), strict=True):
        if not (known := meanings.get((graph.params["machine"], Series.of(key)))):
            continue
        for (_, old), (revision, new) in pairwise(each for each in measured if each[1] in known):
            if known[old] is not known[new]:
                # A step is a range of revisions that leaves out its end.
                steps[:] = [step for step in steps if step[1] > revision] or steps[-1:]
                yield f"{key.backend}, {known[old]} → {known[new]} at {new[:8]}", key.backend


def _varying(runs: _Runs) -> _Meanings:
    found: _Meanings = defaultdict(dict)
    for commit, each in runs:
        for series, curve in each.curves.items():
            if curve.times:
                found[each.run.header.machine.name, series][commit] = meaning_of(series, each.run)
    return {subject: known for subject, known in found.items() if len(set(known.values())) > 1}
