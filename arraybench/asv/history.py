"""Decide which runs belong to asv's history, and where their records are kept."""

import atexit
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arraybench.asv.record_links import RECORDS
from arraybench.git import git_paths
from arraybench.results.writer import RUNS_FOLDER
from arraybench.system.cleanup import scratch_folder


@dataclass(frozen=True)
class History:
    """The folder of asv's results, and the options that decide whether a run joins them."""

    folder: Path
    # False under --quick and --dry-run.
    saved: bool
    # Under --python=same asv saves only if it is told a commit.
    commit_given: bool

    def holds(self, env: Any) -> bool:
        """Tell whether asv will save the results of a run in this environment."""
        return self.saved and (env.can_install_project() or self.commit_given)

    def record_path(self, env: Any, machine: str, run_id: str) -> Path:
        """Choose the file for a run's record."""
        folder = self.folder / machine / RECORDS if self.holds(env) else RUNS_FOLDER
        return folder / f"{run_id}.jsonl"

    def lend(self, record: Path, machine: str) -> None:
        """Copy a trial's record into the temporary results, for `asv continuous` to judge."""
        if not self.saved:
            (folder := self.folder / machine / RECORDS).mkdir(parents=True, exist_ok=True)
            shutil.copy(record, folder)


def keep_out_of_history(folder: Path) -> Path:
    """Copy the results for asv to write into, since it would save --quick ones over full ones."""
    # `asv continuous` reads it after the run.
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    scratch = until_exit.enter_context(scratch_folder())
    if folder.is_dir():
        shutil.copytree(folder, scratch, ignore=shutil.ignore_patterns(RECORDS), dirs_exist_ok=True)
    return scratch


def uncommitted_files(conf: Any) -> list[str]:
    """List the files of the working tree that differ from its commit, apart from our own output."""
    repo = Path(conf.repo).resolve()
    paths = [".", *(f":(exclude,glob)**/{name}/**" for name in (RUNS_FOLDER, "__pycache__"))]
    for name in (conf.results_dir, conf.env_dir, conf.html_dir):
        if repo in (folder := Path(name).resolve()).parents:
            paths.append(f":(exclude,literal){folder.relative_to(repo)}")
    options = "--porcelain", "--no-renames", "--untracked-files=all"
    return [entry[3:] for entry in git_paths(repo, "status", *options, "--", *paths)]
