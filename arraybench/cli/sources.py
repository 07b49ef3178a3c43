"""Find the runs that a user names."""

import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from arraybench.errors import InputError
from arraybench.measure.machine import describe_machine
from arraybench.results.model import Run
from arraybench.results.reader import read_runs
from arraybench.results.writer import RUNS_FOLDER

Warn = Callable[[str], None]
_FOLDERS = (Path("results"), RUNS_FOLDER)
_IN_THE_FOLDERS = " or ".join(f"{folder}/" for folder in _FOLDERS)


def runs_in(paths: list[Path], warn: Warn) -> list[Run]:
    runs = read_runs([p.expanduser() for p in paths] or filter(Path.is_dir, _FOLDERS), warn)
    if not runs:
        where = ", ".join(map(str, paths)) or _IN_THE_FOLDERS
        raise InputError(f"no run records in {where}; name one, or make one with `arraybench run`")
    return runs


def one_side(name: str, warn: Warn) -> list[Run]:
    """The runs of one machine, from a file, a folder, a commit, a run's id or a machine's name."""
    if not name.strip():
        raise InputError("a side of the diff is empty; name a record, a folder or a commit")
    path = Path(name).expanduser()
    runs = runs_in([path], warn) if path.exists() else _named(name.strip(), warn)
    machines = sorted({run.header.machine.name for run in runs})
    machine = machines[0] if len(machines) == 1 else describe_machine().name
    if machine not in machines:
        raise InputError(
            f"{name} has runs of {', '.join(machines)}, and none of this machine; "
            "name a machine's folder, or choose one with ARRAYBENCH_MACHINE"
        )
    runs = [run for run in runs if run.header.machine.name == machine]
    return [run for run in runs if run.header.threads_asked == runs[-1].header.threads_asked]


def _named(name: str, warn: Warn) -> list[Run]:
    commit = _commit(name)
    # The history comes first, so that a later trial of a commit does not stand in for it.
    for folder in filter(Path.is_dir, _FOLDERS):
        runs = [
            run
            for run in read_runs([folder], warn)
            if name in (run.header.id, run.header.machine.name)
            or (commit and (run.header.commit or "").startswith(commit))
        ]
        if runs:
            return runs
    raise InputError(
        f"{name} is no file or folder, and no commit, run or machine in {_IN_THE_FOLDERS}; "
        "check the path, or measure the commit with `asv run COMMIT^!`"
    )


def _commit(name: str) -> str | None:
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"]
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return name.lower() if re.fullmatch("[0-9a-fA-F]{6,}", name) else None
