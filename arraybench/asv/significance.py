"""Let `asv continuous` and `asv compare` judge our points as `arraybench diff` does.

asv's own test sees one point's five rounds. It knows nothing of the hundreds of other points that
are tested beside it, or of the machine's drift between the two commits.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from asv.benchmarks import Benchmarks
from asv.console import log
from asv.results import iter_results_for_machine_and_hash
from asv.util import is_na

from arraybench.analysis.diff import lost_points, redefined_series
from arraybench.analysis.regressions import Change, find_changes
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.asv import patches
from arraybench.asv.record_links import read_linked, record_links
from arraybench.asv.suite import is_ours, keys_of
from arraybench.errors import InputError
from arraybench.printable import printable
from arraybench.report.diff import common_drift_notes, effort_notes, redefinition_rows
from arraybench.results.model import Key, Series

_TAG = "arraybench"
_ONE_ROUND = "One round shows no noise, so no change in time is claimed; leave out --quick"
_REDEFINED = "{} is not compared, since its meaning has changed from a {} to a {}."
# A benchmark's name, parameters, these columns, version, machine and environment.
_Row = tuple[Any, ...]
_COLUMNS = ("value", "stats", "samples")


def judged_table(stock: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Print asv's table with our test in place of its own, and then what the table cannot show.

    asv's test is given no names, so each point's statistics are tagged with its key.
    """
    conf, commits = arguments["conf"], (arguments["hash_1"], arguments["hash_2"])
    judge = _Judge(Path(conf.results_dir), Benchmarks.load(conf), commits)
    replacements: dict[str, Callable[..., Any]] = {
        "results.Results.get_result_value": judge.values,
        "results.Results.get_result_stats": judge.tagged_stats,
        "commands.compare._is_result_better": judge.is_better,
    }
    with patches.apply(replacements):
        rows = arguments.get("resultset_2") or judge.stored_rows(arguments)
        worsened, improved = stock(**arguments | {"resultset_2": judge.marked(rows)})
    for note in judge.notes:
        log.warning(printable(note))
    if judge.lasting_faults:
        log.warning(f"Points that are wrong or failed at both commits: {judge.lasting_faults:,}.")
    if judge.compared == {False} and not worsened:
        words = "No point has a valid time at both commits, so no time was compared"
        # `asv continuous` brings its own results, and would go on to say that nothing changed.
        if judge.lasting_faults and arguments.get("resultset_1"):
            raise InputError(f"{words}; correct the failures above")
        log.warning(f"{words}.")
    log.flush()
    return worsened, improved


class _Judge:
    def __init__(self, folder: Path, benchmarks: Any, commits: tuple[str, str]) -> None:
        self._folder = folder
        self._benchmarks = benchmarks
        self._commits = commits
        # asv asks about every point, and both ways round.
        self._files = cache(self._read_files)
        self._findings = cache(self._read_findings)
        self._changes_between = cache(self._find_changes)
        self._lost_between = cache(self._find_lost)
        self._redefinitions_between = cache(self._note_redefinitions)
        self.notes: dict[str, None] = {}
        self.lasting_faults = 0
        # For the points of either commit: whether the other has a time too.
        self.compared: set[bool] = set()

    def values(self, stock: Any, results: Any, name: str, params: Any) -> Any:
        """Show a lost time as a failure, since asv takes "n/a" for no change."""
        found = stock(results, name, params)
        old, new = self._sides(results)
        if not (is_ours(self._benchmarks.get(name, {})) and old and new and old is not new):
            return found
        keys = keys_of({"name": name, "params": params})
        before, after = (
            stock(side, name, params)
            if name in side.get_all_result_keys()
            else [math.nan] * len(keys)
            for side in (old, new)
        )
        pairs = list(zip(before, after, strict=True))
        self.compared.update(not is_na(a) and not is_na(b) for a, b in pairs)
        if results.commit_hash == old.commit_hash:
            # asv would call it an improvement if a failure gives way to "n/a".
            return [b if a is None and is_na(b) else a for a, b in pairs]
        self.lasting_faults += pairs.count((None, None))
        lost = self._lost_between(old, new)
        self._note_lost([key for key in keys if key in lost], new)
        return [None if key in lost else b for key, b in zip(keys, after, strict=True)]

    def tagged_stats(self, stock: Any, results: Any, name: str, params: Any) -> Any:
        found = stock(results, name, params)
        if not found or not is_ours(self._benchmarks.get(name, {})):
            return found
        keys = keys_of({"name": name, "params": params})
        file = next(
            (s for s in self._sides(results) if s and s.commit_hash == results.commit_hash), None
        )
        return [
            s and {**s, _TAG: (file or results, key)} for s, key in zip(found, keys, strict=True)
        ]

    def stored_rows(self, arguments: dict[str, Any]) -> Iterator[_Row]:
        """Yield the new commit's rows, as asv would if it were given none."""
        machine, wanted = arguments["machine"], arguments.get("env_names")
        for env, results in self._files(machine, self._commits[1]).items():
            for name in results.get_all_result_keys() if wanted is None or env in wanted else ():
                params = results.get_result_params(name)
                getters = (getattr(results, f"get_result_{part}") for part in _COLUMNS)
                columns = (get(name, params) for get in getters)
                yield name, params, *columns, results.benchmark_version.get(name), machine, env

    def marked(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        """Give each point that has changed its meaning a row with a version of its own.

        asv then marks it as "not comparable", and takes it for neither slower nor faster.
        """
        for row in rows:
            name, params, *columns, version, machine, env = row
            old, new = (self._files(machine, commit).get(env) for commit in self._commits)
            is_judged = is_ours(self._benchmarks.get(name, {})) and old and new and old is not new
            if not (is_judged and self._redefinitions_between(old, new)):
                yield row
                continue
            changes = self._changes_between(old, new)
            keys = keys_of({"name": name, "params": params})
            for i, (key, values) in enumerate(zip(keys, product(*params), strict=True)):
                own = Change.REDEFINED if changes.get(key) is Change.REDEFINED else version
                cells = (column and column[i : i + 1] for column in columns)
                yield name, [[each] for each in values], *cells, own, machine, env

    def is_better(
        self,
        stock: Any,
        a: float,
        b: float,
        a_ss: Any,
        b_ss: Any,
        factor: float,
        use_stats: bool = True,
    ) -> Any:
        stats = [each[0] for each in (a_ss, b_ss) if each and each[0] and _TAG in each[0]]
        if use_stats and len(stats) == 2:
            if any(each.get("repeat") == 1 for each in stats):
                self.notes[_ONE_ROUND] = None
                return False
            (first, key), (second, _) = (each[_TAG] for each in stats)
            if change := self._changes_between(first, second).get(key):
                return change is Change.SLOWER and a < b / factor
        # Where a record is gone, only asv's own figures are left.
        return stock(a, b, a_ss, b_ss, factor, use_stats)

    def _find_changes(self, first: Any, second: Any) -> dict[Key, Change]:
        old, new = self._findings(first), self._findings(second)
        changes, drift = find_changes(old[0], new[0]) if old and new else ({}, None)
        if first is self._sides(first)[0]:
            self.notes.update(dict.fromkeys(common_drift_notes(drift)))
            if old and new:
                self.notes.update(dict.fromkeys(effort_notes(old[0], new[0])))
        return changes

    def _note_redefinitions(self, first: Any, second: Any) -> bool:
        old, new = self._findings(first), self._findings(second)
        rows = redefinition_rows(redefined_series(old[0], new[0])) if old and new else []
        self.notes.update(dict.fromkeys(_REDEFINED.format(*row) for row in rows))
        return bool(rows)

    def _find_lost(self, first: Any, second: Any) -> set[Key]:
        old, new = self._findings(first), self._findings(second)
        return set(lost_points(old[0], new[0])) if old and new else set()

    def _note_lost(self, keys: list[Key], results: Any) -> None:
        by_cause = defaultdict(list)
        for key in keys:
            point = self._findings(results)[0].points[key]
            by_cause[Series.of(key), point.status].append(point)
        for (series, status), points in by_cause.items():
            sizes = ", ".join(str(point.key.size) for point in points)
            note = f"{' '.join(series)} was ok, and is now {status} at {sizes}: {points[0].reason}"
            self.notes[note] = None

    def _sides(self, results: Any) -> list[Any]:
        """Return both commits' files from the machine and environment of `results`."""
        files = (self._files(results.params["machine"], commit) for commit in self._commits)
        return [each.get(results.env_name) for each in files]

    def _read_files(self, machine: str, commit: str) -> dict[str, Any]:
        files = iter_results_for_machine_and_hash(self._folder, machine, commit)
        return {results.env_name: results for results in files}

    def _read_findings(self, results: Any) -> list[Findings]:
        runs = read_linked(
            record_links(self._folder, results, self._benchmarks), lambda message: None
        )
        found = analyse(sorted(runs, key=lambda run: run.header.started))
        # One name can stand for different hardware, and asv's file has the latest run's times.
        return sorted(found, key=lambda each: each.runs[-1].header.started, reverse=True)
