"""Keep only the changes that `arraybench diff` confirms, on asv's list and its Regressions page.

asv's step detection proposes where a time has changed. Only the records on either side of such a
step are read again, and each pair of them is compared once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from asv.util import mean_na

from arraybench.analysis.environment import is_same_machine
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.asv.suite import is_ours, keys_of
from arraybench.errors import InputError
from arraybench.results.model import Key, Run
from arraybench.results.reader import read_run
from arraybench.stored.pool import Pool
from arraybench.stored.runs import StoredRun

# `diff` confirms no change of less than this factor, which is its margin and its least error.
_LEAST_STEP = 1.16
# asv's: the first revision, the one after the last, the median, the least value and the error.
_Step = tuple[int, int, float, float, float]
# The machine and environment of a graph, and a revision.
_Place = tuple[frozenset[tuple[str, Any]], int]
# Waits for the points that have changed between two commits, each with whether it is slower.
_Changes = Callable[[], dict[Key, bool]]


@dataclass(frozen=True)
class ResultFile:
    """One of asv's result files, and the records behind it."""

    commit: str
    # The parameters of its graphs, without the branch.
    params: dict[str, Any]
    records: list[Path]
    # Waits for the records, which other processes are reading.
    runs: Callable[[], list[StoredRun]]


class ConfirmedSteps:
    """Judges the steps in the graphs of arraybench's benchmarks."""

    def __init__(self, files: list[ResultFile], pool: Pool) -> None:
        self._files, self._pool = files, pool
        self._at: dict[_Place, list[ResultFile]] = defaultdict(list)
        self._started: dict[tuple[_Place, _Place], _Changes] = {}
        # By a graph's path and a point's index: the steps before and after each confirmed change.
        self._changes: dict[tuple[str, int], list[tuple[_Step, _Step]]] = {}
        self._ours: set[str] = set()

    def judge(self, benchmarks: Any, graphs: Any, revisions: dict[str, int]) -> None:
        """Confirm the changes, and leave in each graph the steps that asv's list is to show."""
        for file in self._files:
            if file.commit in revisions:
                self._at[_setup(file.params), revisions[file.commit]].append(file)
        self._ours = {name for name, each in benchmarks.items() if is_ours(each)}
        # All comparisons start before any is awaited, so that they share the cores.
        series = [
            (graph.path, index, key, steps, list(self._proposed(graph, index, steps)))
            for _, graph in graphs
            if graph.benchmark_name in self._ours and "summary" not in graph.params
            for index, (key, steps) in enumerate(
                zip(keys_of(benchmarks[graph.benchmark_name]), graph.get_steps(), strict=True)
            )
            if len(steps) > 1
        ]
        for path, index, key, steps, proposed in series:
            confirmed = [(a, b) for a, b, wait in proposed if wait().get(key) == (b[2] > a[2])]
            self._changes[path, index] = confirmed
            # The list shows the change between the last two steps.
            is_recent = confirmed and confirmed[-1][1] is steps[-1]
            del steps[: -2 if is_recent else -1]

    def entries(self, stock: Any, graph_filter: Any, graph: Any, benchmark: Any) -> Iterator[Any]:
        """Give asv's Regressions page each confirmed slowdown that no later speed-up has undone."""
        if benchmark["name"] not in self._ours:
            yield from stock(graph_filter, graph, benchmark)
            return
        for index, name, _, threshold in stock(graph_filter, graph, benchmark):
            if not (changes := self._changes.get((graph.path, index))):
                continue
            start = graph_filter._get_start_revision(graph, benchmark, name)
            # The lowest later time, as a factor of the time before the change at hand.
            lowest, lasting = 1.0, []
            for before, after in reversed(changes):
                lowest = after[2] / before[2] * min(lowest, 1.0)
                if lowest > 1 + threshold and before[1] >= start:
                    lasting.append((index, name, [before, after], threshold))
            yield from reversed(lasting)

    def _proposed(
        self, graph: Any, index: int, steps: list[_Step]
    ) -> Iterator[tuple[_Step, _Step, _Changes]]:
        setup = _setup(graph.params)
        for before, after in pairwise(steps):
            places = (setup, before[1] - 1), (setup, after[0])
            old, new = (_time_at(graph, revision, index) for _, revision in places)
            if _differ(before[2], after[2]) and _differ(old, new):
                if places not in self._started:
                    self._started[places] = self._start(*map(self._at.__getitem__, places))
                yield before, after, self._started[places]

    def _start(self, *sides: list[ResultFile]) -> _Changes:
        old, new = ([each.run for file in side for each in file.runs()] for side in sides)
        if not any(_is_same_host(a, b) for a in old for b in new):
            return dict
        records = ([record for file in side for record in file.records] for side in sides)
        return self._pool.start(partial(_changes_between, *records))


def _time_at(graph: Any, revision: int, index: int) -> float:
    return float(mean_na(values[index] for values in graph.data_points[revision]))


def _differ(*times: float) -> bool:
    return 0 < _LEAST_STEP * min(times) < max(times)


def _setup(params: dict[str, Any]) -> frozenset[tuple[str, Any]]:
    return frozenset(pair for pair in params.items() if pair[1] and pair[0] != "branch")


def _is_same_host(old: Run, new: Run) -> bool:
    """Tell whether two runs share a host. Virtual machines often differ only in the CPU's cache."""
    conditions = filter(None, (old.header.conditions, new.header.conditions))
    return is_same_machine(old, new) and len({c.cpu_cache_bytes for c in conditions} - {None}) < 2


def _changes_between(*sides: list[Path]) -> dict[Key, bool]:
    # Here, since SciPy's import would hold up every other command.
    from arraybench.analysis.regressions import MOVED, Change, find_changes

    old, new = map(_findings, sides)
    return {
        key: change is Change.SLOWER
        for key, change in find_changes(old, new)[0].items()
        if change in MOVED and _is_same_host(old.run(key), new.run(key))
    }


def _findings(records: list[Path]) -> Findings:
    """Analyse whole records, as `diff` does, since each point's test depends on all the others."""
    runs = []
    for record in records:
        with suppress(InputError):  # the publisher warns of it
            runs.append(read_run(record))
    runs.sort(key=lambda run: run.header.started)
    # Selecting no point saves the verdicts, which are a third of the work and are not needed.
    found = max(analyse(runs, lambda _: False), key=lambda each: each.runs[-1].header.started)
    return replace(found, runs=runs, points=found.all_points)
