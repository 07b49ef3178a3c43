"""Which runs belong to asv's history, and where their records are kept."""

import atexit
import math
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arraybench.analysis.ceilings import without_impossible
from arraybench.asv.suite import is_ours, keys_of
from arraybench.errors import InputError
from arraybench.results.model import Key, Run, Status
from arraybench.results.reader import read_run
from arraybench.results.writer import RUNS_FOLDER

_RECORDS = "runs"
# asv keeps durations whose names are in angle brackets, and no other data of a plugin's.
_MARK = "<run {}>"


@dataclass(frozen=True)
class History:
    folder: Path
    # False under --quick and --dry-run.
    saved: bool
    # Under --python=same asv saves only if it is told a commit.
    commit_given: bool

    def holds(self, env: Any) -> bool:
        return self.saved and (env.can_install_project() or self.commit_given)

    def record_path(self, env: Any, machine: str, run_id: str) -> Path:
        folder = self.folder / machine / _RECORDS if self.holds(env) else RUNS_FOLDER
        return folder / f"{run_id}.jsonl"


def keep_out_of_history(folder: Path) -> Path:
    """A copy for asv to write into, since it would save --quick results over full ones."""
    scratch = Path(tempfile.mkdtemp(prefix="arraybench-results-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    if folder.is_dir():
        shutil.copytree(
            folder, scratch, ignore=shutil.ignore_patterns(_RECORDS), dirs_exist_ok=True
        )
    return scratch


def uncommitted_files(repo: Path, results: Path) -> list[str]:
    command = ["git", "-C", str(repo), "status", "--porcelain", "-z", "--no-renames", "--", "."]
    if results.resolve().is_relative_to(repo.resolve()):
        command.append(f":(exclude){results.resolve().relative_to(repo.resolve())}")
    try:
        listing = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []  # not a local checkout, so there is no working tree to confuse with a commit
    return [entry[3:] for entry in listing.decode(errors="replace").split("\0") if entry]


def back(results: Any, run: Run) -> None:
    """Note in asv's file that it holds the figures of `run`."""
    results.duration[_MARK.format(run.header.id)] = run.seconds


def backed_runs(
    folder: Path, results: Any, benchmarks: Any, warn: Callable[[str], None]
) -> Iterator[Run]:
    """The records behind one of asv's files, without the points that `asv rm` took from it."""
    has_time: dict[Key, bool] = {}
    for name in results.get_result_keys(benchmarks):
        if is_ours(benchmarks[name]):
            values = results.get_result_value(name, benchmarks[name]["params"])
            timed = (value is not None and not math.isnan(value) for value in values)
            has_time.update(zip(keys_of(benchmarks[name]), timed, strict=True))

    prefix, suffix = _MARK.split("{}")
    for mark in results.duration:
        if not mark.startswith(prefix):
            continue
        name = Path(mark.removeprefix(prefix).removesuffix(suffix)).name
        try:
            run = read_run(folder / results.params["machine"] / _RECORDS / f"{name}.jsonl")
        except InputError as error:
            warn(f"left off the crossover page: {error}")
            continue
        points = {
            key: point
            for key, point in without_impossible(run).points.items()
            if key in has_time and (has_time[key] or point.status is not Status.OK)
        }
        if points:
            yield replace(run, points=points)
