"""Let `asv continuous` and `asv compare` judge our points as `arraybench diff` does.

asv's own test sees one point's five rounds. It knows nothing of the hundreds of other points that
are tested beside it, or of the machine's drift between the two commits.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from asv.benchmarks import Benchmarks
from asv.console import log

from arraybench.analysis.regressions import Change, find_changes
from arraybench.analysis.verdicts import Findings, analyse
from arraybench.asv import patches
from arraybench.asv.record_links import read_linked, record_links
from arraybench.asv.suite import is_ours, keys_of
from arraybench.results.model import Key

_TAG = "arraybench"


@contextmanager
def our_significance(conf: Any) -> Iterator[None]:
    """Replace asv's significance test meanwhile.

    That test is given no names, so each point's statistics are tagged with its key.
    """
    judge = _Judge(Path(conf.results_dir), Benchmarks.load(conf))
    replacements: dict[str, Callable[..., Any]] = {
        "results.Results.get_result_stats": judge.tagged_stats,
        "commands.compare._is_result_better": judge.is_better,
    }
    with patches.apply(replacements):
        yield
    if judge.saw_one_round:
        log.warning("One round shows no noise, so no change in time is claimed; leave out --quick")


class _Judge:
    def __init__(self, folder: Path, benchmarks: Any) -> None:
        self._folder = folder
        self._benchmarks = benchmarks
        # asv asks about every point, and both ways round.
        self._findings = cache(self._read_findings)
        self._changes_between = cache(self._find_changes)
        self.saw_one_round = False

    def tagged_stats(self, stock: Any, results: Any, name: str, params: Any) -> Any:
        found = stock(results, name, params)
        if not found or not is_ours(self._benchmarks.get(name, {})):
            return found
        keys = keys_of({"name": name, "params": params})
        return [s and {**s, _TAG: (results, key)} for s, key in zip(found, keys, strict=True)]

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
                self.saw_one_round = True
                return False
            (first, key), (second, _) = (each[_TAG] for each in stats)
            if change := self._changes_between(first, second).get(key):
                return change is Change.SLOWER and a < b / factor
        # Where a record is gone, only asv's own figures are left.
        return stock(a, b, a_ss, b_ss, factor, use_stats)

    def _find_changes(self, first: Any, second: Any) -> dict[Key, Change]:
        old, new = self._findings(first), self._findings(second)
        return find_changes(old[0], new[0])[0] if old and new else {}

    def _read_findings(self, results: Any) -> list[Findings]:
        runs = read_linked(
            record_links(self._folder, results, self._benchmarks), lambda message: None
        )
        return analyse(sorted(runs, key=lambda run: run.header.started))
