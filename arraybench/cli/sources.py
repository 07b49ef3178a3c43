"""Find the runs in files and folders, and their commits in git."""

import math
import re
from collections.abc import Callable
from pathlib import Path

from arraybench.errors import InputError
from arraybench.git import git
from arraybench.results.writer import RUNS_FOLDER
from arraybench.stored.files import RecordFiles
from arraybench.stored.runs import StoredRun

Warn = Callable[[str], None]
FOLDERS = (Path("results"), RUNS_FOLDER)
IN_THE_FOLDERS = " or ".join(f"{folder}/" for folder in FOLDERS)


def runs_in(paths: list[Path], files: RecordFiles) -> list[StoredRun]:
    """Read the runs to compare in these paths, and refuse to find only those of `advise`."""
    if not (runs := files.without_advice(all_runs_in(paths, files))):
        raise InputError(
            "records of `advise` cannot be compared; name one of `arraybench run` or `compare`"
        )
    return runs


def all_runs_in(paths: list[Path], files: RecordFiles) -> list[StoredRun]:
    """Read the runs in these paths, or in the usual folders, and refuse to find none."""
    runs = files.all_runs_in([p.expanduser() for p in paths] or filter(Path.is_dir, FOLDERS))
    if not runs:
        where = ", ".join(map(str, paths)) or IN_THE_FOLDERS
        raise InputError(f"no run records in {where}; name one, or make one with `arraybench run`")
    return runs


def in_commit_order(runs: list[StoredRun]) -> list[StoredRun]:
    """Sort runs by their commits. Those of no commit on this branch come last."""
    commits = git(Path(), "rev-list", "--reverse", "--date-order", "HEAD", "--").split()
    places = {commit: place for place, commit in enumerate(commits)}
    return sorted(runs, key=lambda run: places.get(run.header.commit or "", math.inf))


def commit_named(name: str) -> str | None:
    """Return a commit's hash, or the start of a hash that git does not know."""
    known = git(
        Path(), "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
    )
    return known.strip() or (name.lower() if re.fullmatch("[0-9a-fA-F]{6,}", name) else None)
