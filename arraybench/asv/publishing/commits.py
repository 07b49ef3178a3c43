"""Decide which commits' results the site shows, and in what order.

asv shows only the first parents of a branch. That hides results in a shallow clone or a source
archive, and after any merge.
"""

import heapq
import shlex
import sys
from functools import cache
from pathlib import Path
from typing import Any

from asv.console import log
from asv.repo import NoRepository, get_repo

from arraybench.errors import InputError
from arraybench.git import git, is_plain_folder

# In place of a range, as for `asv run`.
ALL = "ALL"
_MOST_NAMED = 10
# Kept among a file's durations, to order commits of the same second where git lacks them.
_ANCESTORS = "<ancestors>"


def note_ancestors(conf: Any, results: Any) -> None:
    """Note in asv's file how many commits lead up to its own."""
    if count := git(Path(conf.repo), "rev-list", "--count", str(results.commit_hash), "--"):
        results.duration[_ANCESTORS] = int(count)


def date_of(results: Any) -> tuple[int, int]:
    """Return the key by which a file's commit is ordered without git."""
    return results.date, results.duration.get(_ANCESTORS) or 0


class SiteCommits:
    """Stands for asv's repository, with every commit that the site shows on its branches."""

    def __init__(self, conf: Any) -> None:
        self._repo = NoRepository() if is_plain_folder(Path(conf.repo)) else get_repo(conf)
        self._branches = conf.branches
        self._dates: dict[str, tuple[int, int]] = {}
        self._on_branch: dict[str | None, set[str]] = {}
        self._unknown: set[str] = set()
        # asv would start git again for each point that has slowed down at a commit.
        self.get_hashes_from_range = cache(self._hashes_from_range)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._repo, name)

    def place(self, dates: dict[str, tuple[int, int]], are_chosen: bool) -> None:
        """Put the measured commits on branches. Unless they were chosen, some may stay hidden."""
        self._dates = dates
        for branch in self._branches:
            self._on_branch[branch] = self._listed(self.get_branch_name(branch)) & dates.keys()
        others = dates.keys() - self.shown
        if others:
            self._unknown = others - self._listed(*others, options=("--no-walk",))
        # A commit that git does know is on another branch, which may never be merged.
        self._on_branch[self._branches[0]] |= others if are_chosen else self._unknown
        if dates and not self.shown:
            raise InputError(f"the site would be empty. {self._hidden_words()}")

    @property
    def shown(self) -> set[str]:
        """Return the commits whose results are on the site."""
        return set().union(*self._on_branch.values())

    def explain(self) -> None:
        """Say which commits were placed by their dates, and which are hidden."""
        if self._unknown:
            is_shallow = self._git("rev-parse", "--is-shallow-repository").strip() == "true"
            remedy = " `git fetch --unshallow` gives their exact order." if is_shallow else ""
            log.warning(
                f"The results of {self._named(self._unknown)} are shown in the order of their "
                f"commits' dates, because git does not have those commits here.{remedy}"
            )
        if self._dates.keys() - self.shown:
            log.warning(self._hidden_words())

    def get_branch_commits(self, branch: str | None) -> set[str]:
        """Return the measured commits that the site shows on a branch."""
        return self._on_branch[branch]

    def get_revisions(self, commits: set[str]) -> dict[str, int]:
        """Return a number for each commit, in git's order. Those on no branch go by their dates."""
        known = {} if isinstance(self._repo, NoRepository) else self._repo.get_revisions(commits)
        if not (others := (commits & self.shown) - known.keys()):
            return known
        dates = {
            commit: self._dates.get(commit) or (self.get_date(commit), 0) for commit in commits
        }
        by_date = sorted(others, key=lambda commit: (dates[commit], commit))
        merged = heapq.merge(by_date, sorted(known, key=known.__getitem__), key=dates.__getitem__)
        return {commit: number for number, commit in enumerate(merged)}

    def get_hash_from_name(self, name: str) -> Any:
        """Resolve a name, which may be the start of a hash that git does not know."""
        unknown = (commit for commit in self._unknown if commit.startswith(name))
        return next(unknown, None) or self._repo.get_hash_from_name(name)

    def get_range_spec(self, old: str, new: str | None = None) -> str:
        """Name the commits after one commit, up to another or the end of a branch."""
        return f"{old}..{self.get_branch_name(new)}"

    get_new_range_spec = get_range_spec

    def _hashes_from_range(self, spec: str) -> Any:
        ends = tuple(filter(None, spec.split("..")))
        is_unknown = any(commit.startswith(ends) for commit in self._unknown)
        return [] if is_unknown else self._repo.get_hashes_from_range(spec)

    def _git(self, *arguments: str) -> str:
        return git(Path(self._repo._path), *arguments) if self._repo.dvcs == "git" else ""

    def _listed(self, *names: str, options: tuple[str, ...] = ()) -> set[str]:
        command = "rev-list", *options, "--ignore-missing", "--end-of-options", *names, "--"
        return set(self._git(*command).split())

    def _hidden_words(self) -> str:
        branches = " or ".join(map(self.get_branch_name, self._branches))
        typed = sys.argv[1:] if "publish" in sys.argv else ["publish"]
        return (
            f"The results of {self._named(self._dates.keys() - self.shown)} are hidden, because "
            f"{branches} does not contain those commits, as after a squash merge or a rebase. "
            f"To show them, run `{shlex.join(['asv', *typed, ALL])}`."
        )

    def _named(self, commits: set[str]) -> str:
        newest = sorted(commits, key=self._dates.__getitem__, reverse=True)
        more = f" and {len(newest) - _MOST_NAMED:,} more" if len(newest) > _MOST_NAMED else ""
        return ", ".join(commit[:8] for commit in newest[:_MOST_NAMED]) + more
