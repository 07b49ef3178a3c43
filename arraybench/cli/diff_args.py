"""Read a side of a diff: what it names, and the library versions that it asks for."""

import re
from collections import defaultdict
from pathlib import Path

from arraybench.analysis.grouping import group_of
from arraybench.analysis.history import libraries
from arraybench.cli.sources import FOLDERS, IN_THE_FOLDERS, Warn, commit_named, runs_in
from arraybench.errors import InputError
from arraybench.stored.files import RecordFiles
from arraybench.stored.runs import StoredRun
from arraybench.system.metadata import describe_machine

_PIN = re.compile(r"(?:^|[,\s])\s*([a-z][\w-]*)\s*==?\s*v?(\d[\w.+]*?)(?:\.\*)?(?=$|[,\s])", re.I)
# A library's name, and its version or the start of it.
_Pins = list[tuple[str, str]]


def runs_of_side(typed: str, files: RecordFiles, warn: Warn) -> list[StoredRun]:
    """Find one machine's runs from a file, a folder, a commit, a run's id or a machine's name."""
    if not typed.strip():
        raise InputError("a side of the diff is empty; name a record, a folder or a commit")
    pins = [] if Path(typed).expanduser().exists() else _PIN.findall(typed)
    name = _PIN.sub("", typed).strip(", ") if pins else typed
    if name and (path := Path(name).expanduser()).exists():
        runs = _pinned(runs_in([path], files), pins)
    else:
        runs = _named(name.strip(), pins, files)
    machines = sorted({run.header.machine.name for run in runs})
    machine = machines[0] if len(machines) == 1 else describe_machine().name
    if machine not in machines:
        raise InputError(
            f"{typed} has runs of {', '.join(machines)}, and none of this machine; "
            "name a machine's folder, or choose one with ARRAYBENCH_MACHINE"
        )
    runs = [run for run in runs if run.header.machine.name == machine]
    runs = [each for each in runs if group_of(each.run) == group_of(runs[-1].run)]
    _warn_of_a_matrix(typed, runs, warn)
    return runs


def _named(name: str, pins: _Pins, files: RecordFiles) -> list[StoredRun]:
    commit, named = name and commit_named(name), []
    # The history comes first, so that a later trial of a commit does not stand in for it.
    for folder in filter(Path.is_dir, FOLDERS):
        named += [
            run
            for run in files.runs_in([folder])
            if name in ("", run.header.id, run.header.machine.name)
            or (commit and (run.header.commit or "").startswith(commit))
        ]
        if any(_fits(run, pins) for run in named):
            break
    if not named:
        raise InputError(
            f"{name or '=='.join(pins[0])} is no file or folder, and no commit, run or machine in "
            f"{IN_THE_FOLDERS}; check the path, or measure the commit with `asv run COMMIT^!`"
        )
    return _pinned(named, pins)


def _pinned(runs: list[StoredRun], pins: _Pins) -> list[StoredRun]:
    for library, version in pins:
        known = _versions(runs)
        if library.lower() not in known:
            raise InputError(f"no run names a library {library}; choose from {', '.join(known)}")
        runs = [run for run in runs if _fits(run, [(library, version)])]
        if not runs:
            offers = ", ".join(known[library.lower()])
            raise InputError(f"no such run has {library} {version}; choose from {offers}")
    return runs


def _fits(run: StoredRun, pins: _Pins) -> bool:
    """Tell whether a run has these versions. 0.8 fits 0.8.3, and 0.1 does not fit 0.10."""
    known = _versions([run])
    return all(
        any(re.match(rf"{re.escape(version)}(?!\w)", each) for each in known.get(name.lower(), []))
        for name, version in pins
    )


def _versions(runs: list[StoredRun]) -> dict[str, list[str]]:
    """Collect the versions of each library whose version is a number."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for each in runs:
        for name, version in libraries(each.run).items():
            if version[:1].isdigit():
                found[name.rpartition(": ")[2].lower()][version] = None
    return {library: list(versions) for library, versions in found.items()}


def _warn_of_a_matrix(typed: str, runs: list[StoredRun], warn: Warn) -> None:
    """Warn if a commit has several versions, since the last measured need not be the newest."""
    commit = runs[-1].header.commit
    seen: dict[str, str] = {}
    for run in reversed([each.run for each in runs if commit and each.header.commit == commit]):
        for name, version in libraries(run).items():
            library, counted = name.rpartition(": ")[2], seen.setdefault(name, version)
            if version != counted and version[:1].isdigit():
                warn(
                    f"{typed} has {library} {version} and {counted}, and the later run counts; "
                    f"to choose, write {typed},{library}=={version}"
                )
                return
