"""End `asv run` and `asv continuous` with the short answer."""

import shlex
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from asv.console import log

from arraybench.analysis.verdicts import analyse
from arraybench.asv.publishing.commits import date_of
from arraybench.printable import printable
from arraybench.report.terminal.answer import print_answer
from arraybench.results.model import Run


@dataclass
class _Sweeps:
    """The runs of one commit in one environment, and their records."""

    # Empty for the working tree.
    commit: str
    date: tuple[int, int]
    runs: list[Run] = field(default_factory=list)
    records: list[str] = field(default_factory=list)


class FinalAnswer:
    """Keeps the runs that the answer needs: the newest commit's, or those of two compared ones."""

    def __init__(self, compared: list[str]) -> None:
        # The new and the old commit, under `asv continuous`.
        self.compared = compared
        self._by_env: dict[str, dict[str, _Sweeps]] = defaultdict(dict)

    def add(self, results: Any, run: Run, record: Path) -> None:
        """Note a finished sweep, whose figures are in this file of asv's."""
        commit, kept = results.commit_hash or "", self._by_env[results.env_name]
        sweeps = kept.setdefault(commit, _Sweeps(commit, date_of(results)))
        sweeps.runs.append(run)
        sweeps.records.append(str(record))
        if not self.compared and len(kept) > 1:
            del kept[min(kept, key=lambda each: kept[each].date)]

    def print_answers(self) -> None:
        """Print the answer for the newest commit that was measured, in each environment."""
        for env, kept in self._by_env.items():
            (sweeps,) = kept.values()
            command = shlex.join(["arraybench", "report", *sweeps.records, "--full"])
            subject = f"Commit {sweeps.commit[:8]}" if sweeps.commit else "The working tree"
            _introduce(f"{subject} in {env}", command)
            print_answer(analyse(sweeps.runs), sys.stdout, full="`arraybench report --full`")

    def print_diffs(self) -> None:
        """Print what differs between the compared commits, in each environment."""
        # Here, since SciPy's import would hold up every other command.
        from arraybench.analysis.diff import diff
        from arraybench.report.diff import print_diff

        for env, kept in self._by_env.items():
            if len(kept) < 2:
                continue
            new, old = (kept[commit] for commit in self.compared)
            found = diff(analyse(old.runs)[0], analyse(new.runs)[0])
            if any(found.changes.values()) or found.is_worse:
                sides = old.records[-1], new.records[-1]
                command = shlex.join(["arraybench", "diff", *sides, "--full"])
                _introduce(f"From {old.commit[:8]} to {new.commit[:8]} in {env}", command)
                print_diff(found, sys.stdout, command="`arraybench diff --full`")


def _introduce(subject: str, command: str) -> None:
    log.flush()
    print(f"\n{printable(subject)}. For every table, run:\n  {printable(command)}\n", flush=True)
