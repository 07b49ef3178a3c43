"""Find the runs in files and folders, and their commits in git."""

import math
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from arraybench.errors import InputError
from arraybench.results.model import Run
from arraybench.results.reader import read_runs
from arraybench.results.writer import RUNS_FOLDER

Warn = Callable[[str], None]
FOLDERS = (Path("results"), RUNS_FOLDER)
IN_THE_FOLDERS = " or ".join(f"{folder}/" for folder in FOLDERS)


def runs_in(paths: list[Path], warn: Warn) -> list[Run]:
    runs = read_runs([p.expanduser() for p in paths] or filter(Path.is_dir, FOLDERS), warn)
    if not runs:
        where = ", ".join(map(str, paths)) or IN_THE_FOLDERS
        raise InputError(f"no run records in {where}; name one, or make one with `arraybench run`")
    return runs


def in_commit_order(runs: list[Run]) -> list[Run]:
    """Runs of no commit on this branch come last, and keep their order."""
    commits = _git("rev-list", "--reverse", "--date-order", "HEAD", "--").split()
    places = {commit: place for place, commit in enumerate(commits)}
    return sorted(runs, key=lambda run: places.get(run.header.commit or "", math.inf))


def commit_named(name: str) -> str | None:
    """Its hash, or the start of one that git does not know."""
    known = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return known or (name.lower() if re.fullmatch("[0-9a-fA-F]{6,}", name) else None)


def _git(*arguments: str) -> str:
    """Empty where there is no git, or no repository."""
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", *arguments]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return ""
